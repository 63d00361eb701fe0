"""The demo's second part: an error that every sample repeats, and the precedent that catches it."""

import json
import time

from rich.console import Console
from rich.text import Text

from sentinel.demo import report
from sentinel.demo.client import DemoClient, DemoResult
from sentinel.demo.prompts import FALSE_ALARMS, DemoPrompt

_HEADERS = {"x-app": "triage", "x-sentinel-wait": "0"}
_TRUTH = {"verdict": "benign", "reason": "This is our own test."}
_PATIENCE = 30

ROUTE = {
    "name": "triage",
    "match": {"header": {"x-app": "triage"}},
    "precedents": True,
    "fields": {"decide": ["verdict"], "ignore": ["reason"]},
    "min_agreement": 1,  # so whatever passes is unanimous
    "sample_temperature": 0.5,
    "spot_check_rate": 1,
    "on_inconsistent": "hold",
    "on_unscored": "pass",
    "hold": {"timeout": 3600},
}


def show_correction(console: Console, client: DemoClient, model: str) -> None:
    def ask(prompt: DemoPrompt) -> DemoResult:
        with console.status(Text(f"Asking: {prompt.text}")):
            outcome = client.ask({"model": model, **prompt.request}, _HEADERS)
        report.print_outcome(console, prompt.text, outcome, first=False)
        return outcome

    report.print_step(console, "Agreement cannot see an error that every sample repeats.")
    for first, similar in FALSE_ALARMS:
        passed = ask(first)
        if passed.verdict == "consistent" and '"malicious"' in passed.answer:
            _wait_for_spot_check(client, passed.id)
            client.correct(passed.id, json.dumps(_TRUTH))
            report.print_step(
                console,
                "All five answers say malicious, so it passed. But this is the team's own test. "
                "As an analyst would, the demo corrects its spot check to benign: "
                f"case {passed.id}. Then a similar alert comes.",
            )
            ask(similar)
            return
    report.print_step(console, "This model made no such error here, so there is none to correct.")


def _wait_for_spot_check(client: DemoClient, id: str) -> None:
    """It is opened after the reply has gone."""
    deadline = time.monotonic() + _PATIENCE
    while id not in client.open_cases() and time.monotonic() < deadline:
        time.sleep(0.1)
