import io

from rich.console import Console

from sentinel.demo.client import DemoResult
from sentinel.demo.report import print_outcome


def printed(outcome):
    console = Console(file=io.StringIO(), width=160)
    print_outcome(console, "Is it safe?", outcome, first=True)
    return console.file.getvalue()


def test_a_models_words_are_neither_markup_nor_terminal_codes():
    text = printed(
        DemoResult("[red]no[/oops] :bomb: \x1b[2J", "inconsistent", 0.25, None, "[/b] 3")
    )
    assert "[red]no[/oops] :bomb:" in text
    assert "Why: [/b] 3" in text
    assert "0.25" in text
    assert "\x1b" not in text


def test_an_unscored_answer_shows_its_reason_and_no_score():
    row = printed(DemoResult("Yes.", "unscored", reason="timeout"))
    assert "Why: timeout" in row
    assert row.split("unscored")[1].split()[0] == "-"
