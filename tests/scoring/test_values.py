"""Typed values, compared by their own rules and with no model. Model-labelled examples."""

import json
import os
import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentinel.scoring.decisions.values import canonical
from sentinel.scoring.values import read_as, read_value, type_names
from tests.support.process import body, run
from tests.support.upstream import choice

SAME = [
    ("'abc'", '"abc"'),
    ("[1,2, 3]", "[1, 2, 3]"),
    ("[true, null]", "[True, None]"),
    ("{'a': 1, 'b': 2}", '{"b": 2, "a": 1}'),
    ("{1, 2}", "{2, 1}"),
    ("1/2", "0.5"),
    ("75%", "3/4"),
    ("75%", "75"),
    ("8/10", "8"),
    ("1 1/2", "1.5"),
    ("1.5 million", "1\u202f500\u202f000"),
    ("1.5M", "1,500,000"),
    ("two hundred and fifty", "250"),
    ("1e3", "1000.0"),
    ("−4", "-4"),
    ("$1,250.00", "1250 dollars"),
    ("1.5 km", "1500 m"),
    ("2 hours", "120 min"),
    ("5 mg", "5"),
    (r"\frac{1}{2}", "0.5"),
    (r"\dfrac{\sqrt{2}}{2}", r"\frac{1}{\sqrt2}"),
    ("$2x + 2$", "2(x+1)"),
    ("x^2 - 1", "(x-1)(x+1)"),
    ("x = 3", "3"),
    (r"3\pi", "3π"),
    (r"$\left[0, 5\right)$", "$[0,5)$"),
    ("2 pm", "14:00"),
    ("12 a.m.", "midnight"),
    ("9 March 2027", "2027-03-09"),
    ("2027-03-09T15:00:00+01:00", "2027-03-09T14:00:00.000Z"),
    ("203.0.113[.]9", "203.0.113.9"),
    ("2001:DB8:0:0::1", "2001:db8::1"),
    ("hxxps://Files[.]example[.]net/a", "https://files.example.net/a"),
    ("cve‑2021‑44228", "CVE-2021-44228"),
    ("select a from t where x<>1 -- why\n;", "SELECT a\nFROM t\nWHERE x != 1"),
    ("SELECT a AS b FROM t ORDER BY a ASC", "SELECT a b FROM t ORDER BY a"),
    ("def f(x):\n  return x+1  # next", 'def f(x):\n    """Next."""\n    return (x + 1)'),
    ("grep -r 'abc' /etc  # look", 'grep  -r "abc" \\\n /etc'),
    ("sudo find / -name '*.log'", 'sudo find / -name "*.log"'),
    ("index=main  user=root|stats count", "index=main user=root | stats count"),
]
DIFFERENT = [
    ("'cwcu'", "'ucwuc'"),
    ("'a b'", "'a  b'"),
    ("'Ab'", "'ab'"),
    ("'1'", "1"),
    ("\"'a'\"", "'a'"),
    ("(1, 2)", "[1, 2]"),
    ("[1, 2]", "[2, 1]"),
    ("[1]", "[True]"),
    ("[[]]", "[]"),
    ("{1: 2}", "{'1': 2}"),
    ("2/3", "3/2"),
    ("2/3", "2"),
    ("0.3", "0.33"),
    ("12345678901234567890123", "12345678901234567890124"),
    ("5 mg", "5 g"),
    ("$5", "€5"),
    ("-4", "4"),
    (r"\frac{1}{2^{40}}", r"\frac{1}{2^{41}}"),
    (r"\pm 7", "7"),
    ("$[0, 5)$", "$(0, 5]$"),
    ("x + y", "2x + 0"),
    ("x - y", "y - x"),
    ("10^{20} + 1", "$10^{20}$"),
    ("x = 3", "y = 3"),
    ("2 pm", "2:00"),
    ("2027-03-09T14:00:00Z", "2027-03-09T14:00:00+01:00"),
    ("10[.]0[.]5[.]7", "10.0.7.5"),
    ("10.0.0.0/8", "10.0.0.0/16"),
    ("https://example.net/a", "https://example.net/A"),
    ("SELECT a FROM t WHERE x = 'b'", "SELECT a FROM t WHERE x = 'B'"),
    ("SELECT a FROM t WHERE x > 1", "SELECT a FROM t WHERE x >= 1"),
    ("SELECT * FROM a LEFT JOIN b", "SELECT * FROM a JOIN b"),
    ("if a:\n  b()\nc()", "if a:\n  b()\n  c()"),
    ("rm -rf /var/tmp/build/*", "rm -rf /var/tmp/build /*"),
    ("rm -rf *", "rm -rf '*'"),
    ("rm -f 'a b'", "rm -f a b"),
    ('sudo echo "$HOME"', "sudo echo '$HOME'"),
    ("ls -r", "ls -R"),
    ("git pull; make", "git pull && make"),
    ("git log > a", "git log >> a"),
    ("user:root AND NOT host:a", "user:root AND host:a"),
]


@pytest.mark.parametrize(("a", "b"), SAME)
def test_two_spellings_of_one_value_are_the_same(a, b):
    assert read_value(a).same(read_value(b))
    assert read_value(b).same(read_value(a))


@pytest.mark.parametrize(("a", "b"), DIFFERENT)
def test_a_difference_that_no_rule_explains_is_a_difference(a, b):
    assert not read_value(a).same(read_value(b))


@pytest.mark.parametrize(
    "text",
    [
        "Paris (France)",
        "Select the file from the menu",
        "Update the host and set a new password",
        "drop the table orders",
        "A - B testing",
        "C++",
        "return it to the shop",
        "007",
        "3 blind mice",
        "03/04/2027",
        "Note: fine",
    ],
)
def test_words_are_left_to_prose(text):
    assert read_value(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "$9^{9^{9^{9}}}$",
        "$1/0$",
        "[" * 500 + "]" * 500,
        "1" * 5000,
        "1e999",
        "SELECT " + "(" * 9999,
    ],
)
def test_what_cannot_be_worked_out_still_equals_itself_alone(text):
    assert canonical(text) == canonical(text) != canonical(text.replace("9", "8") + "0")


def test_nothing_in_an_answer_is_run(tmp_path):
    target = tmp_path / "made"
    for text in (f"open({str(target)!r}, 'w')", f"[open({str(target)!r}, 'w')]", f"touch {target}"):
        assert {read_as(text, name) is None for name in type_names()} == {True, False}
        read_value(text)
    assert not target.exists()


_PIECES = [
    *"()[]{}'\"\\^*/+-=.,:;%$# \n`01x\0",
    "\\frac",
    "sqrt",
    "SELECT ",
    "def ",
    "e9",
    " pm",
    "\ud800",
]


@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_any_text_has_a_form_of_every_type(text):
    for name in (None, *type_names()):
        assert len({canonical(text, name), canonical(text, name)}) == 1
        assert canonical(text, name) is not None


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("1,250.00", 1250, True),
        ("0.10", 0.1, True),
        ("WS‑114", "ws-114", True),
        ("TruePositive", "truepositive", True),
        ("gEcv1pcB", "gecv1pcb", False),
        ("1.10", "1.1", False),
        ("007", 7, False),
        ("1/2", "2/4", False),
        ("555-0100", "455-0000", False),
        ("/etc/A", "/etc/a", False),
    ],
)
def test_a_fields_text_shows_its_own_type(a, b, same):
    assert (canonical(a) == canonical(b)) is same


def test_the_documented_type_of_a_teams_own_is_found_by_its_entry_point(tmp_path):
    page = (
        (Path(__file__).parents[2] / "docs/answer-forms.md")
        .read_text()
        .split("## Your own type")[1]
    )
    code, project, settings = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    (tmp_path / "soc_types.py").write_text(code)
    [(group, points)] = tomllib.loads(project)["project"]["entry-points"].items()
    (installed := tmp_path / "soc_types-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: soc-types\nVersion: 1\n")
    lines = [f"[{group}]", *(f"{name} = {target}" for name, target in points.items())]
    (installed / "entry_points.txt").write_text("\n".join(lines))
    (tmp_path / "sentinel.yaml").write_text(f"{settings}models: {{preset: fast}}\n")
    rows = [["CORP\\jsmith", "jsmith@corp.example", "JSmith"], ["jsmith", "jdoe", "jdoe"]]
    given = "".join(
        json.dumps({"request": body(), "choices": [choice(json.dumps({"user": u})) for u in row]})
        + "\n"
        for row in rows
    )
    command = ("score", "-", "--config", tmp_path / "sentinel.yaml")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    scored = run(*command, input=given, env={"PYTHONPATH": path}).stdout.splitlines()
    assert [json.loads(line)["verdict"] for line in scored] == ["consistent", "inconsistent"]
    assert "should be one of code, datetime" in run(*command, input=given).stderr
