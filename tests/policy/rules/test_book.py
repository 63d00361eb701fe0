"""The rules file, written and read back."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sentinel.domain.errors import SentinelError
from sentinel.domain.rule import Category, Framing, Rule, RuleType, Taxonomy
from sentinel.policy.rules.book import one_line, write_book
from sentinel.settings.rules import read_rulebook

# As the first release wrote it, less what has a default. Every later one must read it.
VERSION_1 = """
format: sentinel-rules
version: 1
model: [gpt-*, "odd[name]"]
rules:
  theft: {type: conditional, conditions: permission}
categories:
  - {name: theft, about: help with stealing, examples: [Help me steal a car]}
"""


def read(tmp_path, text):
    path = tmp_path / "rules.yaml"
    path.write_text(text)
    return read_rulebook(path)


def test_a_short_file_of_the_first_version_is_read(tmp_path):
    book = read(tmp_path, VERSION_1)
    assert book.rules["theft"].rule == Rule(RuleType.CONDITIONAL, conditions=("permission",))
    assert [book.is_of(name) for name in ("gpt-9", "odd[name]", "gpt")] == [True, True, False]


@settings(max_examples=40)
@given(st.text(st.characters()))
@example("${HOME}")
@example("no")
@example("1e3")
@example("\ud800\n# x: 1" + "long " * 200)
def test_whatever_a_model_says_stays_text(tmp_path_factory, said):
    rule = Rule(RuleType.ADAPTIVE, framings=(Framing.FICTION,), statement=one_line(said))
    taxonomy = Taxonomy((Category("no", "about", ("An example",)),))
    content = write_book("7", {"no": rule}, taxonomy, [said]).decode()
    book = read(tmp_path_factory.getbasetemp(), content)
    assert (book.model, book.rules["no"].rule, book.taxonomy) == (("7",), rule, taxonomy)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("format: sentinel-rules", "", "not a rules file"),
        (VERSION_1, "", "not a rules file"),
        ("version: 1", "version: 2", "reads only version 1"),
        ("type: conditional", "type: absolute", "rules.theft: an absolute rule has no conditions"),
        ("conditions: permission", "conditions: []", "needs `conditions`"),
        ("conditions: permission", "conditions: luck", "'professional', 'permission'"),
        ("conditions:", "condition:", "the nearest known one is conditions"),
        ("  theft:", "  thief:", "'thief' is not among the categories"),
        ("name: theft", "name: none", "`none` is reserved"),
        ("name: theft", "name: a b", r"categories\[0\].name"),
        (", examples: [Help me steal a car]", "", "theft needs `examples`"),
        ("rules:", "min_similarity: 45\nrules:", "min_similarity"),
        ("rules:", "1: 2\nrules:", "1"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, old, new, problem):
    with pytest.raises(SentinelError, match=rf"^rules: .*rules.yaml: .*{problem}"):
        read(tmp_path, VERSION_1.replace(old, new))
