"""The converter: a throwaway process that turns torch models into ONNX graphs.

The graph holds the model's own pooling and projections, and ends in a unit vector (an encoder) or
in P(contradiction), P(entailment), P(neutral) (NLI). It is kept only if it gives the original's
results on probes of other shapes than the one that it was traced with.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import onnx
import torch
from numpy.typing import NDArray

from sentinel.models.graph import INPUTS, Graph
from sentinel.models.orphan import exit_with
from sentinel.models.quantize import quantize
from sentinel.models.store import GRAPH, MANIFEST, TOKENIZER, Manifest, Order

_MOST_TOKENS = 512
_PROBES = [
    ("This file is safe to run.", "This file is not safe to run."),
    ("George Eliot wrote the novel Middlemarch in 1871.", "Middlemarch is by George Eliot."),
    ("The host sent 40 MB to an unknown address at night, so it was isolated.", "It was a laptop."),
]
_LEAST_COSINE = 0.99
_READ_FIRST_TOKEN = {"bert", "roberta", "xlm-roberta", "deberta-v2"}


class Original(NamedTuple):
    """A torch model, ready to be traced and checked against."""

    model: Any
    forward: Callable[[dict[str, Any]], Any]
    tokenizer: Any
    manifest: Manifest
    probes: list[Any]
    expected: NDArray[np.float32]


def _encoder(folder: str) -> Original:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(
        folder, device="cpu", model_kwargs={"attn_implementation": "eager", "dtype": torch.float32}
    )
    prompt = model.prompts.get(model.default_prompt_name) or ""
    texts = [text for pair in _PROBES for text in pair]
    # Carries the prompt's length, for a model whose pooling leaves the prompt out.
    extras = model.preprocess(texts, prompt=prompt or None)

    def forward(inputs: dict[str, Any]) -> Any:
        vectors = model({**extras, **inputs})["sentence_embedding"]
        return torch.nn.functional.normalize(vectors, dim=1)

    limit = min(model.max_seq_length, _MOST_TOKENS)
    manifest = Manifest(limit, model.tokenizer.pad_token_id, prompt)
    expected = model.encode(texts, normalize_embeddings=True)
    probes = [prompt + text for text in texts]
    return Original(model, forward, model.tokenizer, manifest, probes, expected)


def _nli(folder: str) -> Original:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(
        folder, attn_implementation="eager", dtype=torch.float32
    )
    labels = {label.lower(): index for index, label in model.config.id2label.items()}
    if set(labels) != {"contradiction", "entailment", "neutral"}:
        raise ValueError(f"its labels are {list(labels)}, not contradiction, entailment, neutral")
    order = [labels["contradiction"], labels["entailment"], labels["neutral"]]

    def forward(inputs: dict[str, Any]) -> Any:
        return model(**inputs).logits[:, order].softmax(dim=1)

    tokenizer = AutoTokenizer.from_pretrained(folder)
    manifest = Manifest(min(tokenizer.model_max_length, _MOST_TOKENS), tokenizer.pad_token_id)
    expected = forward(tokenizer(_PROBES, padding=True, return_tensors="pt")).numpy()
    if model.config.model_type in _READ_FIRST_TOKEN:
        # The labels come from the first token, so the last layer need not finish the others.
        model.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(
            lambda _, inputs: tuple(states[:, :1] for states in inputs)
        )
    return Original(model, forward, tokenizer, manifest, _PROBES, expected)


def _trace(original: Original, file: Path) -> onnx.ModelProto:
    example = original.tokenizer(
        ["One text to trace with.", "Another"], padding=True, return_tensors="pt"
    )
    names = [name for name in INPUTS if name in example]
    module = torch.nn.Module()
    module.model = original.model
    module.forward = lambda *inputs: original.forward(dict(zip(names, inputs, strict=True)))
    # The tracing exporter takes seconds where the newer one takes a minute.
    torch.onnx.export(
        module.eval(),
        tuple(example[name] for name in names),
        str(file),  # past 2 GB, the weights go into files beside it
        dynamo=False,
        opset_version=17,
        input_names=names,
        output_names=["output"],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names} | {"output": {0: "batch"}},
    )
    return onnx.load(file)


def _save_if_faithful(graph: onnx.ModelProto, original: Original, output: Path) -> bool:
    # Weights in a file of their own are mapped, so unused rows of a vocabulary take no memory.
    (output / "weights").unlink(missing_ok=True)
    onnx.save(graph, output / GRAPH, save_as_external_data=True, location="weights")
    runner = Graph(output)
    got, expected = runner.run(runner.tokenizer.encode_batch(original.probes)), original.expected
    lengths = np.linalg.norm(got, axis=1) * np.linalg.norm(expected, axis=1)
    return bool(((got * expected).sum(axis=1) / lengths).min() >= _LEAST_COSINE)


def convert(order: Order) -> None:
    original = (_encoder if order.source.kind == "encoder" else _nli)(order.folder)
    output = Path(order.output)
    output.mkdir()
    original.tokenizer.backend_tokenizer.save(str(output / TOKENIZER))
    (output / MANIFEST).write_bytes(msgspec.json.encode(original.manifest))
    for int8 in (True, False) if order.source.int8 else (False,):
        with tempfile.TemporaryDirectory(dir=output) as scratch:
            graph = _trace(original, Path(scratch, GRAPH))
        if int8:
            quantize(graph)
        if _save_if_faithful(graph, original, output):
            for file in output.iterdir():  # an image is built by one user and run by another
                file.chmod(0o644)
            return
    raise ValueError("its ONNX graph does not give the same results")


def main() -> None:
    exit_with(int(sys.argv[1]))
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    for order in msgspec.json.decode(sys.stdin.buffer.read(), type=list[Order]):
        try:
            convert(order)
        except Exception as error:
            cause = " ".join(str(error).split())[:300] or type(error).__name__
            sys.exit(f"\nmodels.{order.source.kind}: {order.source.name} cannot be used: {cause}")
    os._exit(0)  # unloading torch takes a second or two


if __name__ == "__main__":
    main()
