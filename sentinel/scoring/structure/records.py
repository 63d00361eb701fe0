"""Which labels in a set of texts are fields, and which are only the layout of prose."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any

from sentinel.scoring.structure.json_text import Parsed
from sentinel.scoring.structure.labelled import (
    CONCLUSION,
    REMARK,
    Labelled,
    Pair,
    is_short,
    plain_value,
)

_MAX_BRIEF = 400
"""The characters of a text that is too short to have incidental labels."""
_MAX_PREAMBLE = 80

_EXPLANATION = re.compile(
    r"(?:\w+_)?(?:reason(?:ing)?|rationale|explanation|justification|summary|analysis|note|thought"
    r"|confidence|remark|comment|evidence)s?"
)
_HEADED = re.compile(r"^(?:#++ |\*\*)(?:[A-Za-z]++ )?([\w.-]{0,60}\d[\w.-]{0,60}+)[*:]*+$", re.M)
"""A heading that says what the record under it is about, such as `## Host web-1`."""
_INCIDENTAL = re.compile(
    r"(?:\w+_)?(?:issue|problem|bug|finding|fix|line|location|example|impact|suggestion"
    r"|recommendation|step)(?:e?s)?(?:_\w+)?|[a-z]+_\d+"
)


def field_labels(
    found: Mapping[int, Labelled], texts: Mapping[int, str], wanted: Callable[[str], bool]
) -> set[str]:
    """The labels that are fields; none if the set is prose.

    `texts` has every answer that was written to its end. `wanted` says whether the route or
    another answer's JSON has a field of that name.
    """
    everywhere = {key for one in found.values() for key, _ in one.pairs}
    named = set(filter(wanted, everywhere))
    whole = {index: one for index, one in found.items() if index in texts} or found
    counts = [Counter(key for key, _ in one.pairs if key != REMARK) for one in whole.values()]
    having = Counter(key for count in counts for key in count)
    usual = {key for key, count in having.items() if 2 * count > len(counts)}
    long = {key for one in whole.values() for key, value in one.pairs if not is_short(value)}
    short = {key for one in whole.values() for key, value in one.pairs if is_short(value)}
    short = {key for key in short if not _EXPLANATION.fullmatch(key)}
    conclusions = {key for key in usual & short if CONCLUSION.fullmatch(key)}

    filled = 2 * sum(map(_is_all_fields, whole.values())) > len(whole)
    brief = all(len(texts.get(index, "")) <= _MAX_BRIEF for index in whole)
    if filled and 2 * len(usual) > len(having) and (brief or not conclusions):
        kept = {key for key in everywhere if not (conclusions and key.startswith("step_"))}
        nested = any(_is_nested(value) for one in whole.values() for _, value in one.pairs)
        stands = (nested or len(usual & kept) > 1) and bool(usual & short - long or conclusions)
        # An essay in labelled points has the odd short one too, or a list under one.
        lists = {key for one in whole.values() for key, value in one.pairs if type(value) is list}
        plain = 2 * len(usual & short - long - lists) >= len(usual)
        stands = stands and (brief or nested or plain)
    else:
        # Of a long analysis, only what every answer states, and what most of them conclude.
        steady = {key for key in usual if len({count[key] for count in counts}) == 1}
        once = {key for key in conclusions if all(count[key] < 2 for count in counts)}
        kept = once | {key for key in steady if not _INCIDENTAL.fullmatch(key)}
        enough = kept if filled else kept & short - long | kept & conclusions
        stands = len(enough) > 1 and bool(kept & conclusions)

    others = [text for index, text in texts.items() if not _has_any(found.get(index), kept)]
    # Prose can state one value as well as a label can, but it does not fill a form.
    one_value = len(kept & short) == 1
    fits = all(map(is_short, others)) if one_value else 2 * len(others) <= len(texts)
    return kept | named if (stands and fits) or named else set()


def _has_any(labelled: Labelled | None, keys: Collection[str]) -> bool:
    return labelled is not None and any(key in keys for key, _ in labelled.pairs)


def _is_nested(value: Any) -> bool:
    return any(map(_is_nested, value)) if isinstance(value, list) else isinstance(value, dict)


def _is_all_fields(labelled: Labelled) -> bool:
    inside = sum(len(key) + len(str(value)) for key, value in labelled.pairs)
    return len(labelled.outside) <= min(max(_MAX_PREAMBLE, inside // 2), 3 * inside)


def as_record(
    labelled: Labelled, fields: Collection[str], spell: Callable[[str], str], cut_off: bool
) -> Parsed | None:
    """The fields as JSON would hold them. Where a label repeats, the next record starts."""
    if not _has_any(labelled, fields):
        return None
    records: list[dict[str, Any]] = [{}]
    remarks = [labelled.outside]
    for key, value in labelled.pairs:
        if key not in fields or key == REMARK:
            remarks.append(str(value))
            continue
        if spell(key) in records[-1]:
            records.append({})
        records[-1][spell(key)] = _spelt(value, spell)
    subjects = _HEADED.findall(labelled.outside)
    if len(subjects) == len(records) > 1:
        records = [{"name": name} | one for name, one in zip(subjects, records, strict=True)]
    if remark := "\n".join(filter(None, remarks)):
        records[0][REMARK] = remark
    last = (spell(labelled.pairs[-1][0]),) if labelled.open_ended else None
    if len(records) > 1:
        return Parsed(records, not cut_off, () if cut_off else None)
    return Parsed(
        records[0], not cut_off, _innermost(records[0], last) if cut_off and last else None
    )


def _spelt(value: Any, spell: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {spell(key): _spelt(item, spell) for key, item in value.items()}
    return [_spelt(item, spell) for item in value] if isinstance(value, list) else value


def _innermost(record: dict[str, Any], keys: tuple[str, ...]) -> tuple[str, ...]:
    value = record.get(keys[0])
    while isinstance(value, dict) and value:
        key, value = next(reversed(value.items()))
        keys += (key,)
    return keys


def bare_value(text: str, found: Collection[Labelled], fields: Collection[str]) -> Labelled | None:
    """`benign` beside `Verdict: benign`: a short answer fills the one field that it could."""
    pairs: list[Pair] = [pair for one in found for pair in one.pairs if pair[0] in fields]
    keys = {key for key, value in pairs if is_short(value) and not _EXPLANATION.fullmatch(key)}
    return (
        Labelled(((keys.pop(), plain_value(text)),)) if len(keys) == 1 and is_short(text) else None
    )
