"""Read examples from rows: `sentinel score`'s, `sentinel export`'s, or a spreadsheet's.

A cell that cannot be understood is an error, never a guess. A spreadsheet's cells are all text.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sentinel.calibration.examples import CannotCalibrate, Example
from sentinel.calibration.staleness import DAY, versioned
from sentinel.domain.profile import BASE_SCORE
from sentinel.text.numerals import sole_number

Row = dict[str, Any]

RATING = "consistency"
SIGNAL = "signals."
"""A column named with this prefix holds one signal."""

_TRUE = "true yes y 1 1.0 1,0 t correct right wahr vrai verdadero verdadeiro vero waar ja oui"
_FALSE = "false no n 0 0.0 0,0 f incorrect wrong falsch faux falso onwaar nein nee non"
TRUTHS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_TIME_OF_DAY = re.compile(r"T\d.*|,?\s+\d\d?:.*|(?<=^\d{5})[.,]\d+")
_SHOWN = 5
_FEWEST_IN_CENSUS = 20
_ENOUGH_SPOT_CHECKS = 100


class InputLine(Struct, frozen=True, gc=False):
    where: str
    """For messages: `labels.csv, line 7`."""
    row: Row


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def id_of(line: InputLine) -> str | None:
    value = line.row.get("id")
    return None if is_empty(value) else str(value).strip()


def fail(problems: Sequence[str]) -> None:
    """Raises if there are any, with the first few, so that a file is not mended line by line."""
    if problems:
        more = [f"and {len(problems) - _SHOWN:,} more"] if len(problems) > _SHOWN else []
        raise CannotCalibrate("\n  ".join([*problems[:_SHOWN], *more]))


def require_distinct(lines: Iterable[InputLine]) -> None:
    """A request counted twice would make the bound too tight."""
    first: dict[str, InputLine] = {}
    fail(
        [
            f"{line.where}: duplicate id {id[:80]!r}, first at {first[id].where}"
            for line in lines
            if (id := id_of(line)) and first.setdefault(id, line) is not line
        ]
    )


def join(
    rows: Sequence[InputLine], labels: Sequence[InputLine], source: str, rating: str
) -> list[InputLine]:
    """Lay labels over the rows that have their ids. Only what a person could add is taken."""
    require_distinct(labels)
    known, problems = {id_of(line) for line in rows}, []
    for line in labels:
        if (id := id_of(line)) is None:
            problems.append(f"{line.where}: `id` is empty")
        elif id not in known:
            problems.append(f"{line.where}: unknown id {id[:80]!r}: it is not in {source}")
        elif is_empty(line.row.get("correct")) and not any(_rating_cells(line.row, rating)):
            problems.append(f"{line.where}: `correct` is empty")
    fail(problems)
    by_id, joined = {id_of(line): line for line in labels}, []
    # Labels that state their own chance of being drawn are a sample apart from the queue's.
    apart = any("probability" in line.row for line in labels)
    for line in rows:
        if label := by_id.get(id_of(line)):
            given = {k: v for k, v in label.row.items() if k in ("correct", "probability")}
            given |= {key: label.row[key] for key in _rating_cells(label.row, rating)}
            queue = {"spot_check_rate": None, "census": None} if apart else {}
            joined.append(InputLine(label.where, line.row | given | queue | {"outcome_only": None}))
        elif not apart and ("spot_check_rate" in line.row or "correct" in line.row):
            joined.append(line)
    return joined


def read_examples(
    lines: Sequence[InputLine], threshold: float, min_agreement: float, rating: str = RATING
) -> tuple[list[Example], list[str]]:
    """The examples, and notes on the rows left out.

    The threshold and `min_agreement` are the old policy, for rows that have no verdict.
    """
    require_distinct(lines)
    census = _census(lines)
    notes = list(_census_notes(census, len(lines)))
    lines = [InputLine(one.where, one.row | {"spot_check_rate": None}) for one in census] or lines
    labelled = any(not is_empty(line.row.get("correct")) for line in lines)
    examples, problems, unscored, undrawn, breaches = [], [], 0, 0, 0
    for number, line in enumerate(lines):
        row = line.row
        try:
            if _word(row.get("reason")) == "rule_broken":
                breaches += 1
                continue
            if _word(row.get("verdict")) == "unscored" or row.get("score", "") is None:
                unscored += 1
                continue
            example = _example(
                id_of(line) or f"#{number + 1}", row, rating, threshold, min_agreement
            )
            if example.spot_check_rate is None:
                only_rated = example.ratings and not labelled and "correct" not in row
                if example.correct is None and not only_rated and not census:
                    raise ValueError(_missing_label(row))
            elif not example.escalated and not read_truth(row, "spot_check"):
                undrawn += example.correct is not None
                continue
            elif not example.escalated and read_truth(row, "outcome_only"):
                undrawn += 1
                example = replace(example, correct=None)
            examples.append(example)
        except ValueError as error:
            problems.append(f"{line.where}: {error}")
    if problems and not labelled and not examples and "correct" not in lines[0].row:
        fail(problems[:1])  # The same is wrong with every row.
    fail(problems)
    if unscored:
        notes.append(f"{unscored:,} unscored rows were left out: no threshold applies to them.")
    if breaches:
        notes.append(f"{breaches:,} rows were left out: a rule escalated them, not their score.")
    if undrawn:
        notes.append(
            f"{undrawn:,} labels were left out: their requests passed and were not spot checks "
            "that an analyst reviewed, so their chance of being labelled is unknown."
        )
    return examples, notes


def _census(lines: Sequence[InputLine]) -> list[InputLine]:
    """The rows that the store marked as all the traffic of some time, unless spot checks can
    prove more. The choice goes by how many labels there are, never by what they say."""

    def marked(line: InputLine, key: str) -> bool:
        return TRUTHS.get(_word(str(line.row.get(key))), False)

    census = [line for line in lines if marked(line, "census") and "probability" not in line.row]
    passed = [line.row for line in census if _word(line.row.get("verdict")) == "consistent"]
    known = sum(not is_empty(row.get("correct")) for row in passed)
    checks = sum(
        not is_empty(line.row.get("correct")) and not marked(line, "outcome_only")
        for line in lines
        if marked(line, "spot_check")
    )
    # Each gap counts as a wrong answer, which soon costs more than a smaller sample does.
    gaps_matter = known < 0.99 * len(passed) and checks >= _ENOUGH_SPOT_CHECKS
    return [] if len(census) < _FEWEST_IN_CENSUS or known <= checks or gaps_matter else census


def _census_notes(census: Sequence[InputLine], rows: int) -> Iterator[str]:
    if not census:
        return
    gaps = sum(is_empty(line.row.get("correct")) for line in census)
    yield (
        f"The labels cover a whole stretch of {len(census):,} scored requests, so no spot checks "
        "are needed."
        + (f" {gaps:,} of them have no label, and count as wrong." if gaps else "")
        + (f" {rows - len(census):,} rows outside it were left out." if rows > len(census) else "")
    )
    groups = [group for line in census if (group := _text(line.row.get("group")))]
    if len(set(groups)) < len(groups):
        yield (
            f"{len(groups):,} of these requests belong to {len(set(groups)):,} groups. The bound "
            "takes requests as independent, so it is too tight if a group's are repeats."
        )


def _missing_label(row: Row) -> str:
    if "correct" in row:
        return "`correct` is empty; fill it in or remove the row"
    return "there is no `correct` label (for ratings of consistency, name their key with --rating)"


def _example(id: str, row: Row, rating: str, threshold: float, min_agreement: float) -> Example:
    base_score = _share(row, BASE_SCORE)
    if base_score is None and (base_score := _share(row, "score")) is None:
        raise ValueError("`score` is empty" if "score" in row else "there is no `score`")
    verdict, reason = _word(row.get("verdict")), _word(row.get("reason"))
    if (agreement := _share(row, "agreement")) is None:
        # It is not known how near such a split came to passing, so it never does.
        agreement = 0.0 if reason in ("veto", "field_split", "refusal_split", "precedent") else 1.0
    if verdict in ("consistent", "inconsistent"):
        escalated = verdict == "inconsistent"
    else:
        escalated = base_score < threshold or agreement < min_agreement or not agreement
    probability = _share(row, "probability")
    if probability == 0 or (probability is None and "probability" in row):
        raise ValueError("`probability` is empty or 0, yet the row was drawn")
    stances = row.get("refusals")
    return Example(
        id=id,
        base_score=base_score,
        signals=_signals(row),
        agreement=agreement,
        escalated=escalated,
        correct=read_truth(row, "correct"),
        ratings=dict(_ratings(row, rating)),
        probability=probability or 1.0,
        spot_check_rate=None if probability else _share(row, "spot_check_rate"),
        period=_period(row),
        refused=stances[0] != "compliance"
        if stances and isinstance(stances, list | tuple)
        else None,
        model=_text(row.get("served_model")) or _text(row.get("model")),
        prompt=_text(row.get("prompt_id")),
        scorer=versioned(scorer) if (scorer := _text(row.get("scorer"))) else None,
    )


def _period(row: Row) -> str:
    """The profile in force and the day, from Unix seconds or a date as a spreadsheet saves it."""
    at = row.get("created_at")
    day = at // DAY if isinstance(at, int | float) else _TIME_OF_DAY.sub("", str(at).strip())
    return f"{row.get('profile') or ''} {day}"


def of_route(lines: Sequence[InputLine], route: str) -> list[InputLine]:
    """An export may hold several routes, and a promise is for one."""
    named = {_text(line.row.get("route")) or route for line in lines}
    if len(named) > 1 and route not in named:
        raise CannotCalibrate(
            f"the rows are of several routes, such as {min(named)}", flags="give --route"
        )
    if len(named) > 1:
        return [line for line in lines if (_text(line.row.get("route")) or route) == route]
    return list(lines)


def _signals(row: Row) -> dict[str, float]:
    given = row.get("signals")
    if isinstance(given, str) and given.strip():
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            raise ValueError("`signals` should be a JSON object of names and numbers") from None
    if is_empty(given):
        given = {key.removeprefix(SIGNAL): row[key] for key in row if key.startswith(SIGNAL)}
    if not isinstance(given, dict):
        raise ValueError("`signals` should be an object of names and numbers")
    return {name: value for name in given if (value := _share(given, name)) is not None}


def _rating_cells(row: Row, rating: str) -> Iterator[str]:
    """One column, or one for each rater: `consistency_1`, `consistency_2`."""
    for key, value in row.items():
        if (key == rating or key.startswith(f"{rating}_")) and not is_empty(value):
            yield key


def _ratings(row: Row, rating: str) -> Iterator[tuple[str, float]]:
    cells = {key: row[key] for key in _rating_cells(row, rating)}
    if not cells and isinstance(stored := row.get("labels"), list):
        given = [label for label in stored if isinstance(label, dict)]
        cells = {rating: [label.get(rating) for label in given]}
    for key, cell in cells.items():
        many = cell if isinstance(cell, dict | list) else [cell]
        for rater, value in many.items() if isinstance(many, dict) else enumerate(many):
            if not is_empty(value):
                truth = TRUTHS.get(_word(str(value)))
                yield f"{key} {rater}", _number(key, value) if truth is None else float(truth)


def _text(value: Any) -> str | None:
    return None if is_empty(value) else str(value).strip().encode(errors="replace").decode()


def _word(value: Any) -> str:
    return value.strip().casefold() if isinstance(value, str) else ""


def read_truth(row: Row, key: str) -> bool | None:
    value = row.get(key)
    if isinstance(value, bool) or is_empty(value):
        return value if isinstance(value, bool) else None
    if (truth := TRUTHS.get(_word(str(value)))) is None:
        raise ValueError(f"`{key}` is {str(value)[:40]!r}; write true or false")
    return truth


def _number(key: str, value: Any) -> float:
    """A comma is a decimal mark, since nothing here runs to thousands."""
    number = value
    if isinstance(value, str):
        text = value.strip()
        number = sole_number(text, amounts=False).get("," if "," in text else ".", math.nan)
        number /= 100 if text.endswith("%") else 1
    if type(number) not in (int, float) or not abs(number) < 1e9:
        raise ValueError(f"`{key}` is {str(value)[:40]!r}, which is not a number")
    return float(number)


def _share(row: Mapping[str, Any], key: str) -> float | None:
    value = row.get(key)
    if type(value) is not float:
        if is_empty(value):
            return None
        value = _number(key, value)
    if not 0 <= value <= 1:
        raise ValueError(f"`{key}` is {value:g}; it should be from 0 to 1")
    return value
