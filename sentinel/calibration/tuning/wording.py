"""Settings and their figures in words, the same for the terminal, the report and the console."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from sentinel.calibration.rates import Rate
from sentinel.calibration.tuning.figures import COMPLETE, FieldFigures, Figures, Labels
from sentinel.calibration.tuning.search import FEWEST_GROUPS, FOLDS, PRICE, Tuning
from sentinel.domain.verdict import Criteria
from sentinel.text.formats import count, printable, short

_LISTED = 8

Cells = list[list[str]]
"""A table. Its first row has the headings, and its first column the names."""


def settings_of(criteria: Criteria) -> dict[str, Any]:
    """As a route states them."""
    fields = msgspec.json.decode(msgspec.json.encode(criteria.fields))
    return {
        "samples": criteria.samples,
        "min_agreement": criteria.min_agreement,
        "threshold": criteria.threshold,
        "fields": {name: value for name, value in fields.items() if value},
    }


def difference(before: Criteria, after: Criteria) -> str:
    def flat(criteria: Criteria) -> dict[str, Any]:
        settings = settings_of(criteria)
        fields = settings.pop("fields")
        own = {f"min_agreement of {p}": v for p, v in fields.pop("min_agreement", {}).items()}
        fields.pop("scales", None)  # It comes with its field's agreement.
        return dict(fields | own | settings)

    old, new = flat(before), flat(after)
    if len(new.get("decide", ())) > _LISTED and (was := old.pop("decide", None)):
        now = new.pop("decide")
        moved = {"also decide": set(now) - set(was), "do not decide": set(was) - set(now)}
        new = {name: sorted(paths) for name, paths in moved.items() if paths} | new
    changed = (name for name in new | old if old.get(name) != new.get(name))
    said = (f"no {n}" if new.get(n) is None else f"{n}: {_flow(new[n])}" for n in changed)
    return printable(", ".join(said))


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value[:_LISTED])) + ", …" * (len(value) > _LISTED) + "]"
    return short(value) if isinstance(value, str) else msgspec.json.encode(value).decode()


def share(value: float) -> str:
    return f"{value:.1%}" if 0 < value < 0.1 or 0.99 < value < 1 else f"{value:.0%}"


def interval(rate: Rate | None) -> str:
    if rate is None:
        return "–"
    return f"{share(rate.estimate)} ({share(rate.lower)[:-1]}–{share(rate.upper)[:-1]})"


def figure_table(rows: Sequence[tuple[str, Figures]]) -> Cells:
    """Only the columns that can be known."""

    def cells(one: Figures) -> Iterator[tuple[str, str]]:
        yield "Reviews", interval(one.review_share)
        if one.reviews_per_day is not None:
            yield "Reviews a day", count(one.reviews_per_day)
        if one.caught or one.right_escalated:
            yield "Right escalated", interval(one.right_escalated)
            yield "Wrong caught", interval(one.caught)
            yield "Missed", f"{one.wrong_missed:,} of {one.wrong_caught + one.wrong_missed:,}"
        several = len({truth.path for truth in one.by_truth}) > 1
        for truth in one.by_truth:
            name = short(f"{truth.path} " * several + _flow(truth.value), 24)
            yield printable(f"True {name} missed"), f"{truth.missed:,} of {truth.wrong:,}"
        if one.extra_tokens is not None:
            yield "Extra tokens", f"+{one.extra_tokens:.0%}"

    table = [dict(cells(one)) for _, one in rows]
    names = [name + " *" * bool(one.estimated) for name, one in rows]
    return [["Settings", *table[0]], *([n, *r.values()] for n, r in zip(names, table, strict=True))]


def side_by_side(rows: Sequence[tuple[str, Figures]]) -> Cells:
    return [list(row) for row in zip(*figure_table(rows), strict=True)]


def estimates(rows: Sequence[tuple[str, Figures]]) -> str | None:
    most = max(one.estimated for _, one in rows)
    return (
        f"* For up to {count(most, 'request')} the verdict is an estimate, since it rests on a "
        "score or a value that was not recorded."
        if most
        else None
    )


def field_table(fields: Sequence[FieldFigures]) -> Cells:
    labelled = any(one.wrong or one.right for one in fields)
    rows = [
        [printable(short(f.path)), *map(count, (f.splits, f.alone, f.wrong, f.right))]
        for f in fields
    ]
    table = [["Field", "Splits", "Alone", "Wrong", "Right"], *rows]
    return [row[: 5 if labelled else 3] for row in table]


def reasons(counts: dict[str, int]) -> str:
    return ", ".join(f"{reason} {number:,}" for reason, number in counts.items())


def main_rows(tuning: Tuning) -> list[tuple[str, Figures]]:
    rows = [("As recorded", tuning.recorded)]
    if tuning.held_out:
        return [*rows, ("Recommended", tuning.chosen.figures), ("Out of fold", tuning.held_out)]
    differs = tuning.chosen.figures.reviews != tuning.recorded.reviews
    return rows + [("Present settings", tuning.chosen.figures)] * differs


def option_rows(tuning: Tuning) -> list[tuple[str, Figures]]:
    chosen = tuning.chosen.criteria
    return [(difference(chosen, one.criteria), one.figures) for one in tuning.options]


def headline(tuning: Tuning) -> str:
    if tuning.held_out is None:
        return "No settings are recommended, since the labels are too few."
    change = difference(tuning.present, tuning.chosen.criteria)
    kept = f"keep the present settings, with {count(tuning.present.samples, 'sample')}."
    return f"Recommended: {change or kept}"


def promise(tuning: Tuning) -> str:
    """What to expect, or what it would take to know."""
    found = tuning.held_out
    if not (found and found.caught and found.right_escalated):
        return (
            f"It takes {FEWEST_GROUPS} groups with a wrong answer and {FEWEST_GROUPS} with a right "
            f"one, and there are {tuning.wrong_groups:,} and {tuning.right_groups:,}. Report "
            "outcomes, or give a file's rows `correct` or `truth`."
        )
    caught = found.caught
    misses = Rate(1 - caught.estimate, 1 - caught.upper, 1 - caught.lower, caught.count)
    return (
        f"Out of fold, {interval(found.right_escalated)} of right answers are escalated and "
        f"{interval(caught)} of wrong ones are caught. So {interval(misses)} of wrong answers get "
        f"through, and they are {interval(found.passed_wrong)} of what passes. "
        f"{tuning.agreeing_folds} of {FOLDS} folds chose these very settings."
    )


def veto_advice(tuning: Tuning) -> Iterator[str]:
    """The search counts all errors alike. Their owner may not."""
    chosen = tuning.chosen
    for option in tuning.options:
        more = option.figures.reviews - chosen.figures.reviews
        for now, then in zip(chosen.figures.by_truth, option.figures.by_truth, strict=True):
            added = now.value in option.criteria.fields.veto.get(now.path, ())
            added &= now.value not in chosen.criteria.fields.veto.get(now.path, ())
            if added and 2 * then.missed <= now.missed > 0:
                yield printable(
                    f"If a missed {_flow(now.value)} is the costly error, a veto on it would catch "
                    f"{now.missed - then.missed:,} of the {now.missed:,} that get through, for "
                    f"{count(more, 'more review')} among these requests."
                )


def goal(tuning: Tuning) -> str:
    wanted, met = tuning.goal, "met" if tuning.met else "NOT met"
    if wanted.review_share is not None:
        most = share(min(wanted.review_share, 1))
        return f"The goal, to catch the most with reviews of at most {most} of requests, is {met}."
    if wanted.miss_share is not None:
        most, caught = share(wanted.miss_share), tuning.held_out and tuning.held_out.caught
        if tuning.met and caught and (worst := 1 - caught.lower) > wanted.miss_share:
            met += f" on these labels, which still allow misses of up to {share(worst)}"
        return (
            f"The goal, to miss at most {most} of wrong answers with the fewest reviews, is {met}."
        )
    return (
        f"With no goal given, each point of right answers escalated must catch {PRICE:g} points "
        "of wrong ones."
    )


def label_notes(labels: Labels) -> Iterator[str]:
    if labels.one_sided:
        yield (
            "Only escalations have labels, or only passed requests, so what is missed cannot be "
            "told. Report outcomes for all traffic, or set `spot_check_rate` and review both."
        )
    elif labels.by_spot_checks:
        yield "Few passed requests have a label, so the spot checks stand for them all."
    elif labels.given and labels.passed_share < COMPLETE:
        yield (
            f"Only {share(labels.passed_share)} of passed requests have a label. The figures hold "
            "if those are a fair sample, which complaints are not."
        )


def tuning_notes(tuning: Tuning) -> Iterator[str]:
    found, chosen = tuning.held_out, tuning.chosen.criteria
    if found and found.caught and found.right_escalated:
        if found.caught.lower <= found.right_escalated.estimate < 0.9:
            yield (
                "Wrong answers are not shown to be escalated more often than right ones. If the "
                "model repeats its mistakes, try a `second_model`."
            )
        if chosen.fields.decide != tuning.present.fields.decide:
            yield (
                "A field outside `decide` no longer escalates, though it may be wrong in ways that "
                "the labels do not cover. A threshold can be tuned once requests have been scored "
                "with these fields."
            )
