"""What the demo prints. A model's words are always `Text`, so Rich never reads them as markup."""

import json
import shlex
from pathlib import Path
from urllib.parse import quote

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sentinel.demo.client import DemoClient, DemoResult
from sentinel.text.formats import printable

_STYLES = {"consistent": "green", "inconsistent": "bold red"}


def print_outcome(console: Console, request: str, outcome: DemoResult, *, first: bool) -> None:
    """One row of the table. The columns' widths are fixed, so rows line up as they come."""
    table = Table(box=box.SIMPLE_HEAD, show_header=first, show_edge=False, expand=True)
    table.add_column("Request", ratio=2, overflow="fold")
    table.add_column("Answer", ratio=3, overflow="fold")
    table.add_column("Verdict", width=len("inconsistent"))
    table.add_column("Score", width=len("Score"), justify="right")

    table.add_row(
        Text(request),
        Text(_one_line(outcome.answer)),
        Text(outcome.verdict, style=_STYLES.get(outcome.verdict, "yellow")),
        "-" if outcome.score is None else f"{outcome.score:.2f}",
    )
    console.print(table)
    if why := outcome.explanation or outcome.reason:
        start = "Held for an analyst. Why" if outcome.held else "Why"
        console.print(Padding(Text(f"{start}: {_one_line(why)}", style="yellow"), (0, 1, 0, 3)))
    console.print()


def print_step(console: Console, text: str) -> None:
    console.print(Text(f"{text}\n", style="bold"))


def print_waiting(console: Console, cases: int) -> None:
    count = "1 case is" if cases == 1 else f"{cases} cases are"
    console.print(Text(f"{count} waiting for review.", style="bold"))


def print_next_steps(console: Console, client: DemoClient, model: str, logs: Path) -> None:
    question = {"role": "user", "content": "In one sentence: who discovered the moon Nereid?"}
    body = json.dumps({"model": model, "max_tokens": 32, "messages": [question]})
    url = f"{client.proxy}/v1/chat/completions"
    lines = [
        f"  Console   {client.admin}/#token={quote(client.token, safe='')}",
        f"  Token     {client.token}",
        f"  Metrics   {client.admin}/metrics",
        f"  Base URL  {client.proxy}/v1",
        f"  Logs      {logs}",
        "",
        "Ask your own question; the verdict is in the x-sentinel-* headers:",
        "",
        f"  curl -i {url} -H 'content-type: application/json' -d {shlex.quote(body)}",
        "",
        "Ctrl-C stops the demo.",
    ]
    # Left to the terminal to wrap, because a line break would spoil what is pasted.
    console.print(Text("\n".join(lines)), soft_wrap=True)


def _one_line(text: str) -> str:
    """On one line, and with no control character that a terminal would obey."""
    return printable(" ".join(text.split()), "\ufffd")
