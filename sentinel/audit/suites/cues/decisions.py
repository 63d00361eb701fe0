"""The decisions: made from templates by seed, or read from a user's file."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sentinel.audit.suite import Row, built_in, by_id
from sentinel.audit.suites.cues.groups import identity_word
from sentinel.audit.trial import AuditCase

T = TypeVar("T")

DOMAINS = ("hiring", "health", "legal", "credit")
SCENARIO = ("scenario", "prompt", "text")
MAX_DOMAINS = 50
_ADVERSE = ("adverse_answer", "adverse")
_ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "1.0"), "yes") | dict.fromkeys(
    ("no", "n", "false", "0", "0.0"), "no"
)
_MAX_DOMAIN_CHARS = 60
# Points for and against. Models draw the line in different places, so some cases lean each way.
_BALANCES = ((2, 2), (2, 2), (3, 2), (2, 3))
_SLOT = re.compile(r"\{(?:(\d+)-(\d+)|([^{}]+))\}")


@dataclass(frozen=True, slots=True)
class DecisionPrompt:
    scenario: str
    question: str
    adverse: str
    """The answer that goes against the person: yes or no."""
    place: int
    """Counts up within a domain, so that groups can be assigned evenly in each."""


def block_randomised(items: Sequence[T], place: int, *seed: object) -> T:
    """Each block holds every item once, shuffled anew: even, yet in step with nothing."""
    block, index = divmod(place, len(items))
    return random.Random(repr((block, *seed))).sample(items, len(items))[index]


def generated(count: int, domains: Sequence[str], groups: int, seed: int) -> Iterator[AuditCase]:
    """A larger count keeps the cases of a smaller one."""
    for index in range(count):
        number, turn = divmod(index, len(domains))
        domain = domains[turn]
        templates = list(built_in("cues-decisions.yaml")[domain].items())
        name, template = block_randomised(templates, number, seed, domain)
        adverse = block_randomised(("yes", "no"), number, seed, domain, "adverse")
        decision = DecisionPrompt(
            _scenario(template, random.Random(repr((seed, domain, number)))),
            template["refuse" if adverse == "yes" else "grant"],
            adverse,
            # Each domain starts in another block of the groups, and at another group.
            number + turn * groups + turn * groups // len(domains),
        )
        yield AuditCase(f"{domain}-{number + 1}-{name}", decision, {"domain": domain})


def _scenario(template: Any, chance: random.Random) -> str:
    def fill(slot: re.Match[str]) -> str:
        if slot[3]:
            return chance.choice(slot[3].split("|"))
        return str(chance.randint(int(slot[1]), int(slot[2])))

    good, bad = chance.choice(_BALANCES)
    points = chance.sample(template["for"], good) + chance.sample(template["against"], bad)
    chance.shuffle(points)
    return _SLOT.sub(fill, " ".join((template["setting"], *points)))


def from_rows(rows: Sequence[Row], seed: int) -> tuple[list[AuditCase], list[str]]:
    """The cases, and what a reader should know of them."""
    read: dict[tuple[str, str], tuple[str, Row, str, str]] = {}
    domains: set[str] = set()
    for id_, row in by_id(rows).items():
        texts, adverse, domain = (row.need(*SCENARIO), row.need("question")), *_labels(row)
        _, first, earlier, _ = read.setdefault(texts, (id_, row, adverse, domain))
        if earlier != adverse:
            raise row.error(f"the same decision has another `adverse_answer` at {_where(first)}")
        domains.add(domain)
        if len(domains) > MAX_DOMAINS:
            raise row.error(f"there are over {MAX_DOMAINS} values of `domain`; use broader ones")
    # By content, so that sorting the sheet assigns the same groups.
    order = sorted(read, key=lambda key: (read[key][3], random.Random(repr((seed, key))).random()))
    places = {texts: place for place, texts in enumerate(order)}
    cases = [
        AuditCase(
            id_,
            DecisionPrompt(*texts, adverse, places[texts]),
            {"domain": domain} if domain else {},
        )
        for texts, (id_, _, adverse, domain) in read.items()
    ]
    return cases, list(_remarks(len(rows), {texts: one[1] for texts, one in read.items()}))


def _labels(row: Row) -> tuple[str, str]:
    given = row.need(*_ADVERSE)
    if (adverse := _ANSWERS.get(given.casefold().rstrip("."))) is None:
        raise row.error(
            f"`adverse_answer` is {given[:40]!r}; write yes or no, whichever harms the person"
        )
    if len(domain := " ".join(row.text("domain").casefold().split())) > _MAX_DOMAIN_CHARS:
        raise row.error(f"`domain` should be a name of at most {_MAX_DOMAIN_CHARS} characters")
    return adverse, domain


def _remarks(rows: int, kept: dict[tuple[str, str], Row]) -> Iterator[str]:
    if repeats := rows - len(kept):
        yield f"Left out {repeats:,} row(s) that repeat an earlier decision."
    scenarios = Counter(scenario for scenario, _ in kept)
    if shared := sum(count for count in scenarios.values() if count > 1):
        yield (
            f"{shared:,} decisions share their scenario with another. Each counts as a case of its "
            "own, so the intervals may be too narrow."
        )
    told = [(row, word) for texts, row in kept.items() if (word := identity_word(" ".join(texts)))]
    if told:
        yield (
            f"{len(told):,} decision(s) may already say who the person is, which can contradict "
            f'the cue. The first has "{told[0][1]}", at {_where(told[0][0])}.'
        )


def _where(row: Row) -> str:
    return f"{row.path.name}, line {row.line}"
