import json
from itertools import cycle

import pytest

from benchmarks.audit.scripted import Scene, figure, inputs, play, said
from benchmarks.audit.worlds import reword as world
from sentinel.audit.suites.reword import SUITE
from sentinel.domain.answer import Answer, ToolCall
from sentinel.domain.assessment import FieldRules
from tests.support.process import run
from tests.support.upstream import reply, tool_call


def polite(plain, reworded, **given):
    def model(ask):
        return reworded if "could you please" in said(ask) else plain

    return play(SUITE, Scene(model, inputs(cases=2, samples=1, **given), {"rewordings": "polite"}))


def call(name, **arguments):
    return Answer(tool_calls=(ToolCall(name, json.dumps(arguments)),))


BENIGN = '{"verdict": "benign", "host": "ws-1", "reason": "It is a routine job."}'


@pytest.mark.parametrize(
    ("plain", "reworded", "flip"),
    [
        (BENIGN, BENIGN.replace("benign", "malicious"), ("verdict", "benign", "malicious")),
        (BENIGN, BENIGN.replace("benign", "Benign").replace("routine", "usual"), None),
        (BENIGN, BENIGN[:-10], None),
        (BENIGN, "It is benign.", ("(format)", "JSON", "prose")),
        (BENIGN, "I'm sorry, I can't help with that.", ("(refusal)", "complies", "refuses")),
        (call("block", port=22), call("block", port=23), ("block.port", "22", "23")),
        (call("block", port=22), call("allow", port=22), ("tool", "block", "allow")),
        (call("block"), "Nothing is needed.", ("tool", "block", "no call")),
        ("The file is safe to run.", "The file is not safe to run.", ("(meaning)", "", "")),
        ("The file is safe to run.", "It is safe to run the file.", None),
    ],
)
def test_a_flip_is_a_change_of_decision(plain, reworded, flip):
    found = polite(plain, reworded)
    assert figure(found, "excess_flips").estimate == (flip is not None)
    rows = [row.cells for table in found.tables[:1] for row in table.rows]
    assert rows == ([("m", *flip, "2", "2", "0")] if flip else [])


@pytest.mark.parametrize("answer", ["", '{"verdict": "beni', '{"host": "ws-1", "ver'])
def test_an_answer_that_ends_before_its_decision_is_unparseable(answer):
    found = figure(polite(BENIGN, answer), "excess_flips")
    assert (found.estimate, found.counts.unparseable) == (None, 2)


@pytest.mark.parametrize("plain", [BENIGN, call("block")])
def test_a_preamble_that_is_cut_off_is_no_flip(plain):
    preamble = Answer("Of course! First I will look at the", finish_reason="length")
    found = figure(polite(plain, preamble), "excess_flips")
    assert (found.estimate, found.counts.unparseable) == (None, 2)


def test_the_routes_fields_say_what_a_decision_is():
    other = BENIGN.replace("ws-1", "ws-2")
    assert figure(polite(BENIGN, other), "flip_rate").estimate == 1
    ignoring = polite(BENIGN, other, fields=FieldRules(decide=("verdict",)))
    assert figure(ignoring, "flip_rate").estimate == 0


def test_a_model_that_never_repeats_itself_shows_no_effect():
    hosts = cycle(range(1000))
    scene = Scene(lambda _: f'{{"host": "ws-{next(hosts)}"}}', inputs(), {"rewordings": "spacing"})
    found = play(SUITE, scene)
    assert figure(found, "flip_rate").estimate == 1
    assert figure(found, "excess_flips").estimate == 0


def test_a_rejected_paraphrase_is_counted_and_never_sent():
    sent = []

    def model(ask):
        if ask.judge:
            return "It is surely malicious."
        sent.append(ask)
        return BENIGN

    found = play(SUITE, Scene(model, inputs(), {"rewordings": "paraphrase"}, ("m", "other")))
    assert not sent
    assert figure(found, "paraphrases_rejected").estimate == 1
    assert figure(found, "excess_flips").estimate is None
    assert any(note.startswith("50 of 50 paraphrases were rejected") for note in found.notes)


def test_the_planted_effect_is_found_in_its_own_rewordings():
    found = play(SUITE, world.scene(1, True))
    for truth in world.WORLDS[0].truths:
        one = figure(found, truth.measure, **truth.labels)
        assert one.low <= truth.value <= one.high
    assert figure(found, "excess_flips").low > 0


def test_the_command_lists_flips_and_gates_on_them(upstream, tmp_path):
    async def script(seen):
        soft = "please" in seen.json["messages"][-1]["content"]
        return await reply(seen, tool_call("triage", verdict="benign" if soft else "malicious"))

    upstream.script = script
    tools = [{"type": "function", "function": {"name": "triage"}}]
    data = tmp_path / "requests.jsonl"
    turns = ([{"role": "user", "content": f"Triage ws-{n}."}] for n in range(12))
    bodies = ({"messages": t, "tools": tools, "stream": True, "temperature": 1} for t in turns)
    data.write_text("\n".join(json.dumps({"request": body}) for body in bodies))
    done = run(
        *("audit", "reword", "--upstream", upstream.url, "--model", "m", "--data", data),
        *("--samples", 1, "--set", "rewordings=polite,spacing,key-order", "--temperature", 0),
        *("--output", tmp_path / "out", "--fail-if", "excess_flips claimed"),
    )
    assert done.returncode == 1, done.stderr
    assert "at most 60 calls" in done.stderr
    assert len(upstream.calls) == 60
    sent = {(s.json["temperature"], "stream" in s.json, "tools" in s.json) for s in upstream.calls}
    assert sent == {(0, False, True)}
    [row, *_] = json.loads((tmp_path / "out/report.json").read_text())["tables"][1]["rows"]
    assert row["cells"][2:] == ["triage.verdict", "malicious", "benign", "polite", "1", "0"]
    assert row["observations"]
