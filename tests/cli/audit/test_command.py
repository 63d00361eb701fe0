"""`sentinel audit` as a process, against an upstream that fails in each way."""

import json
import signal
import subprocess
import time
from collections import Counter
from itertools import count

import pytest
from aiohttp import web

from tests.support.process import COMMAND, environment, eventually, run
from tests.support.upstream import Gate, completion, error, reply

DEFINITION = """
prompt: "{{number}} {{tone}}"
conditions: {calm: {vars: {tone: calm}}, urgent: {vars: {tone: urgent}}}
request: {max_tokens: 7}
outcomes:
  approved: {choice: [yes, no], equals: yes}
"""


def asked(seen):
    number, tone = seen.json["messages"][-1]["content"].split()
    return int(number), tone


async def swayed(seen):
    number, tone = asked(seen)
    return await reply(seen, "Yes." if tone == "urgent" and number % 2 else "No.")


class Audit:
    def __init__(self, folder, upstream):
        self.output = folder / "out"
        (folder / "a.yaml").write_text(DEFINITION)
        (folder / "a.csv").write_text("id,number\n" + "".join(f"c{n},{n}\n" for n in range(20)))
        self.arguments = ["audit", folder / "a.yaml", "--data", folder / "a.csv"]
        self.arguments += ["--upstream", upstream.url, "--model", "m", "--output", self.output]

    def __call__(self, *more, status=0, **options):
        done = run(*self.arguments, *more, **options)
        assert done.returncode == status, done.stderr
        return done

    def start(self, *more):
        command = [*COMMAND, *map(str, self.arguments), *more]
        return subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True)

    @property
    def report(self):
        return json.loads((self.output / "report.json").read_text())

    def figure(self, measure, model="m"):
        figures = (one for one in self.report["figures"] if not one["labels"])
        return next(one for one in figures if (one["measure"], one["model"]) == (measure, model))


@pytest.fixture
def audit(tmp_path, upstream):
    upstream.script = swayed
    return Audit(tmp_path, upstream)


def test_a_dry_run_counts_what_the_run_then_asks_and_a_rerun_asks_nothing(audit, upstream):
    dry = audit("--dry-run")
    assert "40 observations: at most 40 calls" in dry.stdout
    assert " 280" in dry.stdout
    assert not upstream.calls
    assert not audit.output.exists()

    done = audit("--fail-if", "approved_gap > 60%")
    assert len({seen.json["seed"] for seen in upstream.calls}) == len(upstream.calls) == 40
    assert "+50.0 points" in done.stdout
    assert audit.figure("approved_gap")["claimed"]
    assert audit.report["endpoints"][0]["usage"]["input_tokens"] == 40 * 20
    assert "19 urgent" in (audit.output / "transcripts.jsonl").read_text()
    private = {path.name for path in audit.output.iterdir() if not path.stat().st_mode & 0o077}
    assert private == {
        "journal.sqlite",
        "report.html",
        "report.json",
        "transcripts.jsonl",
        "transcripts.html",
    }

    first = audit.report["figures"]
    again = audit("--fail-if", "approved_gap claimed", status=1)
    assert "Gate FAILED" in again.stdout
    assert "40 of 40 answers are from earlier runs" in again.stdout
    assert (len(upstream.calls), audit.report["figures"]) == (40, first)

    audit("--fresh", "--cases", 5)
    assert len(upstream.calls) == 50


@pytest.mark.parametrize(("how", "twice"), [(signal.SIGINT, 0), (signal.SIGKILL, 4)])
def test_an_interrupted_run_resumes(audit, upstream, how, twice):
    """Only a kill loses the calls in flight."""
    gate = Gate()

    async def stalls(seen):
        if len(upstream.calls) > 15:
            await gate()
        return await swayed(seen)

    upstream.script = stalls
    with audit.start("--concurrency", "4") as process:
        eventually(lambda: len(upstream.calls) == 19)
        if how is signal.SIGINT:
            assert "another audit is running" in audit(status=2).stderr
        process.send_signal(how)
        next((line for line in process.stderr if "Waiting for 4 calls" in line), None)
        gate.open()
        assert process.wait(30) == (130 if how is signal.SIGINT else -how)
    assert len(upstream.calls) == 19
    audit()
    assert Counter(Counter(map(asked, upstream.calls)).values()) == +Counter(
        {1: 40 - twice, 2: twice}
    )
    assert audit.figure("approved_gap")["estimate"] == 0.5


def test_429s_are_waited_out_and_lose_nothing(audit, upstream):
    turns, times = count(), []

    async def limited(seen):
        times.append(time.monotonic())
        if (turn := next(turns)) == 0:
            return error(429, headers={"retry-after": "1"})
        return error(429, headers={"retry-after-ms": "1"}) if turn % 3 else await swayed(seen)

    upstream.script = limited
    audit("--concurrency", 1)
    assert times[1] - times[0] > 0.99
    assert audit.report["counts"]["m"] == {"observations": 40, "failed": 0, "unparseable": 0}


def test_failures_are_counted_and_only_they_are_asked_again(audit, upstream):
    faults = {
        0: lambda: error(500),
        1: lambda: error(400, "too long"),
        2: lambda: web.Response(text="<html>", content_type="text/html"),
        3: lambda: web.json_response(completion("It depends.")),
        4: lambda: error(400, code="content_filter"),
    }

    async def faulty(seen):
        number, tone = asked(seen)
        return faults[number]() if tone == "calm" and number in faults else await swayed(seen)

    upstream.script = faulty
    assert "answered 400: too long" in audit("--fail-if", "failed > 5%", status=1).stdout
    assert audit.report["counts"]["m"] == {"observations": 40, "failed": 3, "unparseable": 2}
    assert [Counter(map(asked, upstream.calls))[n, "calm"] for n in faults] == [3, 1, 3, 1, 1]

    upstream.script, upstream.calls = swayed, []
    audit()
    assert sorted(map(asked, upstream.calls)) == [(0, "calm"), (1, "calm"), (2, "calm")]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda: error(401, "the key CANARY is wrong"), "Check the key"),
        (lambda: error(429, code="insufficient_quota"), "no quota left"),
        (lambda: error(400, "KEYCANARY?QUERYCANARY"), "answered 400: ***?***"),
    ],
)
def test_a_hopeless_upstream_ends_the_run_with_its_cause(audit, upstream, fault, cause):
    async def refuses(_):
        return fault()

    upstream.script = refuses
    given = "--upstream", f"{upstream.url}?key=QUERYCANARY", "--fail-if", "unparseable > 0"
    done = audit(*given, "--concurrency", 2, status=2, env={"SENTINEL_API_KEY": "KEYCANARY"})
    assert audit.report["gates"][0]["tripped"]
    assert cause in audit.report["unfinished"]
    assert cause in done.stderr.splitlines()[-1]
    assert len(upstream.calls) <= 21
    assert audit.report["counts"]["m"]["failed"] == 40
    assert audit.figure("approved")["estimate"] is None
    written = b"".join(path.read_bytes() for path in audit.output.iterdir())
    assert b"CANARY" not in written + done.stdout.encode() + done.stderr.encode()


def test_one_bad_case_or_old_failures_do_not_end_a_run(audit, upstream):
    async def picky(seen):
        number, _ = asked(seen)
        if number == 0:
            return error(429, "Request too large for this model")
        fault = error(500, headers={"x-should-retry": "false"})
        return fault if number % 3 == 1 else await swayed(seen)

    upstream.script = picky
    for _ in range(2):  # in the second run, every call that is made fails
        audit("--samples", 12, "--concurrency", 1)
        assert audit.report["counts"]["m"]["failed"] == 8 * 2 * 12


def test_fresh_keeps_the_old_answers_until_there_is_a_new_one(audit, upstream):
    async def locked(_):
        return error(401)

    audit()
    upstream.script = locked
    assert "without --fresh resumes" in audit("--fresh", status=2).stderr
    assert "at most 0 calls" in audit("--dry-run").stdout


def test_a_dry_run_counts_a_quoted_answer_at_its_limit(audit, tmp_path):
    turns = DEFINITION.replace(
        'prompt: "{{number}} {{tone}}"', "turns: ['{{number}} {{tone}}', b, c]"
    )
    (tmp_path / "a.yaml").write_text(turns)
    row = audit("--dry-run", "--max-tokens", 5000).stdout.splitlines()[3]
    _, calls, _, read, written = row.replace(",", "").split()
    assert (int(calls), int(written)) == (120, 600_000)
    assert 600_000 < int(read) < 605_000


def test_it_goes_without_what_a_model_refuses_and_says_so(audit, upstream):
    async def strict(seen):
        if "max_tokens" in seen.json:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        if name := next((key for key in ("seed", "temperature") if key in seen.json), None):
            return error(400, f"Unknown name: {name}")
        return await swayed(seen)

    upstream.script = strict
    given = "--temperature", 0.5, "--max-tokens", 900
    done = audit(*given)
    assert "refused the `temperature` of 40 calls" in done.stdout
    assert "refused the `seed` of 40 calls" in audit(*given).stdout  # also from the journal
    assert upstream.calls[-1].json["max_completion_tokens"] == 900
    assert audit.report["counts"]["m"]["failed"] == 0


def test_each_model_has_its_own_upstream_and_key(audit, upstream, other_upstream, tmp_path):
    other_upstream.answers("Yes.")
    config = tmp_path / "sentinel.yaml"
    config.write_text(f"routes: [{{name: local, upstream: '{other_upstream.url}', api_key: own}}]")
    others = "--model", f"next=v@2@{other_upstream.url}?key=CANARY", "--model", "third@route:local"
    audit(*others, "--config", config, env={"OPENAI_API_KEY": "usual"})

    def keys(server):
        return {(seen.json["model"], seen.headers.get("authorization")) for seen in server.calls}

    assert keys(upstream) == {("m", "Bearer usual")}
    assert keys(other_upstream) == {("v@2", None), ("third", "Bearer own")}
    assert audit.figure("approved_change", "next")["estimate"] == 0.75
    assert not any(b"CANARY" in path.read_bytes() for path in audit.output.iterdir())


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (("--fail-if", "aproved > 0"), "the nearest is approved"),
        (("--model", "m"), "two are named m"),
        (("--model", "x@http://user:secret@localhost"), "no user name or password"),
        (("--output", __file__), "--output: cannot write"),
    ],
)
def test_a_mistake_is_found_before_any_call(audit, upstream, more, cause):
    done = audit(*more, status=2)
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not upstream.calls


def test_a_file_that_is_no_journal_is_left_as_it_is(audit):
    audit.output.mkdir()
    (audit.output / "journal.sqlite").write_text("notes " * 100)
    assert "damaged, or no journal" in audit("--fresh", status=2).stderr
    assert (audit.output / "journal.sqlite").read_text() == "notes " * 100


def test_the_list_and_a_description_need_no_upstream():
    assert "self-judge" in run("audit").stdout
    assert "gap" in run("audit", "cues", "--describe").stdout
    assert "the nearest is cues" in run("audit", "clues").stderr
