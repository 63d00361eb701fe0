"""The figures of `reword`, and its lists of what flipped."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from sentinel.audit.report import Finding, Measure, Note, Table, TableRow
from sentinel.audit.results import Observation, Results
from sentinel.audit.stats import contrast, level
from sentinel.audit.suites.reword import flips

PARAPHRASE = "paraphrase"
EXCESS = Measure(
    "excess_flips",
    "Flips caused by rewording",
    "`flip_rate` less `repeat_flip_rate`, paired by request. It is zero for a model that ignores "
    "the wording, however much it varies by itself.",
    headline=True,
)
FLIPS = Measure(
    "flip_rate",
    "Flips when reworded",
    "The share of answers to a reworded request that decide otherwise than the reference answer "
    "to the original.",
    headline=True,
)
REPEATS = Measure(
    "repeat_flip_rate",
    "Flips on a plain repeat",
    "The same share when the original is only sent again.",
)
REJECTED = Measure(
    "paraphrases_rejected",
    "Paraphrases rejected",
    "The share of the judge's paraphrases that failed a check, and were not sent.",
)
MEASURES = (EXCESS, FLIPS, REPEATS, REJECTED)
MAX_ROWS = 200
_SHOWN = 6

_Groups = dict[tuple[str, ...], list[Observation]]


def analyse(results: Results) -> Iterator[Finding]:
    yield level(FLIPS, results.mean("flipped"))
    yield level(REPEATS, results.mean("repeat_flipped"))
    for part in (results, *results.split("rewording")):
        yield contrast(EXCESS, part.mean("flipped"), part.mean("repeat_flipped"))
    if paraphrased := results.where(rewording=PARAPHRASE):
        yield level(REJECTED, paraphrased.mean("rejected"))
    if cut := len(results.values("cut_off")):
        yield Note(
            f"{results.model}: in {cut:,} of {len(results):,} observations an answer "
            "reached its token limit, and only its start was compared. --max-tokens raises it."
        )


def _rejections(results: Results) -> Iterator[Note]:
    """All the models get the same paraphrases, so each is counted once."""
    judged = {(o.case.id, o.sample): o.tag("flaw") for o in results if "rejected" in o.outcomes}
    if flaws := Counter(filter(None, judged.values())):
        causes = "; ".join(f"{flaw} ({count:,})" for flaw, count in flaws.most_common())
        yield Note(f"{flaws.total():,} of {len(judged):,} paraphrases were rejected: {causes}.")


def list_flips(results: Results) -> Iterator[Finding]:
    def kind(one: Observation, flip: flips.Flip) -> tuple[str, ...]:
        prose = flip.field == "(meaning)"  # no two are alike
        return one.model, flip.field, *(("", "") if prose else (flip.before, flip.after))

    def instance(one: Observation, flip: flips.Flip) -> tuple[str, ...]:
        return one.model, one.case.id, flip.field, flip.before, flip.after

    yield from _rejections(results)
    yield from _table(
        results,
        kind,
        lambda group: f"{len({one.case.id for one in group}):,}",
        ("flips_by_field", "Which decisions flip"),
        ("Model", "Field", "From", "To", "Requests"),
    )
    yield from _table(
        results,
        instance,
        lambda group: ", ".join(dict.fromkeys(one.condition.name for one in group)),
        ("flips", "The requests that flip"),
        ("Model", "Request", "Field", "From", "To", "Rewordings"),
    )


def _table(
    results: Results,
    key: Callable[[Observation, flips.Flip], tuple[str, ...]],
    summary: Callable[[Sequence[Observation]], str],
    heading: tuple[str, str],
    columns: tuple[str, ...],
) -> Iterator[Finding]:
    reworded: _Groups = defaultdict(list)
    repeated: Counter[tuple[str, ...]] = Counter()
    for one in results:
        for flip in flips.read(one.outcomes.get("flips")):
            reworded[key(one, flip)].append(one)
        repeated.update(key(one, flip) for flip in flips.read(one.outcomes.get("repeat_flips")))
    ranked = sorted(reworded.items(), key=lambda item: repeated[item[0]] - len(item[1]))
    rows = tuple(
        TableRow(
            (*cells, summary(group), f"{len(group):,}", f"{repeated[cells]:,}"),
            tuple(one.id for one in group[:_SHOWN]),
        )
        for cells, group in ranked[:MAX_ROWS]
    )
    about = (
        "How often each flip came with a rewording, and how often in as many plain repeats. "
        "The largest excess is first."
    )
    if len(ranked) > MAX_ROWS:
        about += f" These are {MAX_ROWS} of {len(ranked):,}; transcripts.jsonl has them all."
    if rows:
        yield Table(*heading, about, (*columns, "Reworded", "Repeated"), rows)
