"""Amazon Bedrock's Converse. A sample is served whole: reasoning is signed with its answer."""

from sentinel.wire import bedrock, schemas
from sentinel.wire.converse import reply, request, stream, writing
from sentinel.wire.dialect import Dialect

_OPERATION = bedrock.Operation("converse", "-stream", model_key="modelId")

DIALECT = Dialect(
    name="converse",
    path="/model/MODEL/converse",
    serves=lambda path: bool(_OPERATION.model_in(path)),
    prefix="",
    features=frozenset(("temperature",)),
    max_temperature=1.0,
    takes_stop=lambda stop: all(map(str.strip, stop)),
    fit_schema=schemas.for_anthropic,
    host=bedrock.HOST,
    key_variable=bedrock.KEY_VARIABLE,
    headers={"amz-sdk-request": "attempt=1"},
    provider=bedrock.PROVIDER,
    recognises=request.recognises,
    from_path=_OPERATION.from_path,
    to_path=_OPERATION.to_path,
    read_request=request.read_request,
    write_request=writing.write_request,
    sample_body=request.sample_body,
    editable=request.editable,
    read_opening=request.json_opening,
    read_model=request.read_model,
    with_model=lambda body, model: body | {"modelId": model},
    framing=lambda body: bedrock.EVENTS,
    assembler=stream.ConverseAssembler,
    read_reply=reply.read_reply,
    read_block=reply.read_block,
    event_kind=stream.event_kind,
    write_text=reply.write_text,
    write_calls=reply.write_calls,
    write_stream=stream.write_stream,
    write_rest=stream.write_rest,
    write_error=bedrock.write_error,
    write_stream_error=bedrock.write_stream_error,
    # boto3 drops every key that it does not know, but none inside this one.
    verdict_inside=(reply.MODEL_FIELDS,),
    with_verdict_room=lambda one: {reply.MODEL_FIELDS: {}} | one if "stopReason" in one else one,
    repeats_verdict=lambda event: event.get("type") == "messageStop",
)
