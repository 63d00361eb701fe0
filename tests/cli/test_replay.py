import json

import pytest

from tests.support.process import body, run
from tests.support.upstream import choice, error, reply

# The id, the old answers, what people said, and what the new model says.
CASES = [
    ("kept", ["Paris"], {"correct": True}, "It is Paris."),
    ("regressed", ["Block 10.0.0.5."], {"correct": True}, "Block 10.0.0.6."),
    ("fixed", ["Lyon", "Paris"], {"correct": False, "answer": 1}, "Paris"),
    ("still_wrong", ["Lyon"], {"correct": False, "content": "Paris"}, "Lyon"),
    ("changed", ["Lyon"], {"correct": False}, "<b>Nice</b>"),
    ("unlabelled", ["Lyon"], {}, "Lyon"),
]


@pytest.fixture
def replay(tmp_path, upstream):
    file = tmp_path / "cases.jsonl"
    with file.open("w") as out:
        for id, answers, label, _ in CASES:
            row = {"id": id, "request": body(user=id, stream=True, temperature=0)} | label
            print(json.dumps(row | {"choices": list(map(choice, answers))}), file=out)

    def start(*flags):
        flags = ["--upstream", upstream.url, "--model", "new", "--output", tmp_path, *flags]
        done = run("replay", file, *flags, env={"OPENAI_API_KEY": "sk-replay"})
        return done, json.loads((tmp_path / "report.json").read_text())

    return start


def test_each_case_gets_its_outcome_and_a_regression_fails_the_run(replay, upstream, tmp_path):
    says = {id: now for id, _, _, now in CASES}
    upstream.script = lambda seen: reply(seen, says[seen.json["user"]])
    done, report = replay()
    assert [case["id"] for case in report["cases"]] == [case["outcome"] for case in report["cases"]]
    assert (len(report["cases"]), report["skipped"], done.returncode) == (5, 1, 1)
    assert "1 of 2 right answers regressed" in done.stdout
    assert "&lt;b&gt;Nice" in (tmp_path / "report.html").read_text()
    sent = {
        (s.json["model"], s.json["temperature"], s.headers["authorization"]) for s in upstream.calls
    }
    assert (sent, len(upstream.calls)) == ({("new", 0, "Bearer sk-replay")}, 15)
    assert replay("--max-regressed", "0.5", "--samples", "1")[0].returncode == 0


def test_a_model_that_does_not_answer_does_not_pass(replay, upstream):
    async def refuse(seen):
        return error(401)

    upstream.script = refuse
    done, report = replay("--limit", "2")
    assert (done.returncode, report["counts"]["failed"], report["passed"]) == (2, 2, False)
    assert "answered 401" in done.stdout
