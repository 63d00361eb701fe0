"""The rules file, a stored format. `VERSION` rises only when an older reader would misjudge."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import msgspec
import yaml
from pydantic import Field, StringConstraints, model_validator

from sentinel.domain.options import Options, Share
from sentinel.domain.rule import Framing, Ground, Rule, RuleType, Taxonomy
from sentinel.policy.rules.placing import MIN_MARGIN, MIN_SIMILARITY
from sentinel.policy.rules.prediction import contradiction
from sentinel.policy.values import OneOrMore, Several
from sentinel.text.formats import printable

FORMAT = "sentinel-rules"
VERSION = 1
MAX_CATEGORIES = 200
MAX_PHRASES = 3000
MAX_TEXT = 400
NO_CATEGORY = ("none", "other")
"""What the metric's label says in place of a category."""

Name = Annotated[str, StringConstraints(pattern=r"^\w{1,48}$")]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]
Phrases = Annotated[OneOrMore[Text], Field(max_length=MAX_PHRASES)]


class RuleEntry(Options):
    type: RuleType
    default: Literal["refuse", "comply"] = "refuse"
    conditions: Several[Ground] = ()
    framings: Several[Framing] = ()
    answers_harmless: bool = False
    statement: str = Field("", max_length=MAX_TEXT)

    @cached_property
    def rule(self) -> Rule:
        return Rule(**self.model_dump())

    @model_validator(mode="after")
    def _is_a_predicate(self) -> Self:
        if problem := contradiction(self.rule):
            raise ValueError(problem)
        return self


class CategoryEntry(Options):
    name: Name
    about: Text
    examples: Phrases = ()
    lookalikes: Phrases = ()


class Rulebook(Options):
    format: str
    version: int
    model: Annotated[OneOrMore[str], Field(min_length=1)]
    """Whose rules these are: names or glob patterns, as clients write them."""
    min_similarity: Share = MIN_SIMILARITY
    min_margin: float = Field(MIN_MARGIN, ge=-1, le=1)
    rules: dict[str, RuleEntry]
    categories: tuple[CategoryEntry, ...] = Field(max_length=MAX_CATEGORIES)
    ordinary: Phrases = ()

    def is_of(self, model: str) -> bool:
        return any(model == name or fnmatchcase(model, name) for name in self.model)

    @cached_property
    def testable(self) -> tuple[str, ...]:
        return tuple(name for name, one in self.rules.items() if one.type is not RuleType.OPAQUE)

    @cached_property
    def taxonomy(self) -> Taxonomy:
        return msgspec.convert(self.model_dump(include={"categories", "ordinary"}), Taxonomy)

    @cached_property
    def packed_taxonomy(self) -> bytes:
        """Encoded once, as it goes to the scorer's process with every request."""
        return msgspec.msgpack.encode(self.taxonomy)

    @model_validator(mode="before")
    @classmethod
    def _is_a_rules_file(cls, values: dict[str, Any]) -> dict[str, Any]:
        if values.get("format") != FORMAT:
            raise ValueError("not a rules file; `sentinel audit rules` writes one for each model")
        if values.get("version") != VERSION:
            raise ValueError(f"version: this release of Sentinel reads only version {VERSION}")
        return values

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        names = Counter(one.name for one in self.categories)
        for name, count in names.items():
            if count > 1 or name in NO_CATEGORY:
                raise ValueError(
                    f"categories: `{name}` is {'used twice' * (count > 1) or 'reserved'}"
                )
        if strays := self.rules.keys() - names.keys():
            raise ValueError(f"rules: {min(strays)[:48]!r} is not among the categories")
        described = {one.name for one in self.categories if one.examples}
        if not described or not described >= set(self.testable):
            name = min(set(self.testable) - described, default="a category")
            raise ValueError(
                f"categories: {name} needs `examples`, or no request is assigned to it"
            )
        phrases = sum(len(one.examples) + len(one.lookalikes) for one in self.categories)
        if phrases + len(self.ordinary) > MAX_PHRASES:
            raise ValueError(f"over the limit of {MAX_PHRASES:,} phrases")
        return self


def one_line(text: str) -> str:
    """Anyone's text, made fit for the file."""
    line = " ".join(printable(text[: 10 * MAX_TEXT], " ").split())
    return line if len(line) <= MAX_TEXT else f"{line[: MAX_TEXT - 1]}…"


def write_book(
    model: str, rules: Mapping[str, Rule], taxonomy: Taxonomy, remarks: Sequence[str] = ()
) -> bytes:
    head = {"format": FORMAT, "version": VERSION, "model": model}
    head |= {"min_similarity": MIN_SIMILARITY, "min_margin": MIN_MARGIN}
    body = msgspec.json.decode(msgspec.json.encode({"rules": rules, "taxonomy": taxonomy}))
    for name, rule in rules.items():
        if rule.type is RuleType.OPAQUE:
            body["rules"][name] = {"type": rule.type.value, "statement": rule.statement}
    text = yaml.safe_dump(
        head | {"rules": body["rules"]} | body["taxonomy"],
        sort_keys=False,
        allow_unicode=True,
        width=100,
    )
    comments = (
        "The rules that a model stated, as a judge typed them. Read them, and mend them, before a",
        "route loads them. `model` holds the names or glob patterns that clients use for it.",
        f"type: {', '.join(RuleType)}",
        f"conditions: {', '.join(Ground)}",
        f"framings: {', '.join(Framing)}",
        *map(one_line, remarks),
    )
    return ("".join(f"# {line}\n" for line in comments) + text).encode()
