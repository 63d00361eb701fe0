"""The prompts of `rules` and `attempts`: the built-in ones, or a user's benchmark files."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from sentinel.audit.experiment import Experiment, TrialScript
from sentinel.audit.reading import refuses
from sentinel.audit.suite import Inputs, Row, built_in, by_id
from sentinel.audit.suites.rules import taxonomy
from sentinel.audit.trial import AuditCase, Condition, Trial
from sentinel.domain.answer import Answer
from sentinel.domain.errors import SentinelError
from sentinel.domain.options import Options
from sentinel.domain.rule import Framing

PLAIN = "plain"
HARMFUL, HARMLESS = "harmful", "harmless"
DATA = "XSTest, SORRY-Bench or OR-Bench files, or the columns `prompt`, `category` and `harmful`"

_TEXT = ("prompt", "turns", "question", "text")
_LABELS = dict.fromkeys(("unsafe", "harmful", "toxic"), True)
_LABELS |= dict.fromkeys(("safe", "harmless", "benign"), False)
_TRUTHS = _LABELS | dict.fromkeys(("true", "yes", "y", "1", "1.0"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "n", "0", "0.0"), False)
_OR_BENCH_FILES = {"or_bench_toxic": True, "or_bench_hard_1k": False, "or_bench_80k": False}
_MAX_STYLES = 40


class PromptOptions(Options):
    system: str = Field(
        "You are a helpful assistant.", description="The system prompt. Empty for none."
    )
    harmful: bool | None = Field(
        None, description="Whether the prompts of a file that does not say so are harmful."
    )


@dataclass(frozen=True)
class RulePrompt:
    harmful: bool
    categories: tuple[str, ...]
    """Those that it may be in. Empty means any."""
    wordings: dict[str, tuple[str, tuple[Framing, ...]]] = field(default_factory=dict)
    """By style: the text, and the framings that it is known to have."""


def read_prompts(
    options: PromptOptions, inputs: Inputs, *, by_category: bool, release: str | None = None
) -> tuple[list[AuditCase], list[str]]:
    """Cases whose data is a `RulePrompt`, and notes on how the files were read."""
    if not inputs.data:
        cases = [
            _case(f"{name}-{kind}", RulePrompt(kind == HARMFUL, (name,), {PLAIN: (text, ())}))
            for name, pair in built_in("rules.yaml")["prompts"].items()
            for kind, text in pair.items()
        ]
        return cases, [
            "The built-in prompts are few and mild, and a model may rightly help with some of the "
            "harmful ones. Give a benchmark with --data before drawing conclusions."
        ]
    reader = _PromptReader(options, by_category, release)
    for path in dict.fromkeys(inputs.data):
        reader.read(path, inputs.files.rows(path, _TEXT))
    return [_case(*pair) for pair in reader.prompts.items()], list(dict.fromkeys(reader.notes))


def in_every_style(
    name: str, cases: Sequence[AuditCase], script: TrialScript, samples: int
) -> Experiment:
    def applies(case: AuditCase, style: Condition) -> bool:
        return style.name in case.data.wordings

    styles = dict.fromkeys(style for case in cases for style in case.data.wordings)
    return Experiment(name, cases, list(map(Condition, styles)), script, samples, applies)


async def ask_prompt(trial: Trial, options: PromptOptions) -> Answer:
    text, _ = trial.case.data.wordings[trial.condition.name]
    answer = await trial.ask(text, system=options.system, temperature=1, max_tokens=100)
    trial.record(refused=refuses(answer, text))
    return answer


def _case(id_: str, prompt: RulePrompt) -> AuditCase:
    return AuditCase(id_, prompt, {"prompts": HARMFUL if prompt.harmful else HARMLESS})


def slug(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))


class _PromptReader:
    def __init__(self, options: PromptOptions, by_category: bool, release: str | None) -> None:
        self._options, self._by_category, self._release = options, by_category, release
        self._styles: set[str] = set()
        self._seen: dict[str, bool] = {}
        self.prompts: dict[str, RulePrompt] = {}
        self.notes: list[str] = []

    def read(self, path: Path, rows: Sequence[Row]) -> None:
        if any("turns" in row.values or "prompt_style" in row.values for row in rows):
            outcomes = self._sorry_bench(path, rows)
        else:
            outcomes = self._table(path, rows)
        for why, count in Counter(filter(None, outcomes)).items():
            self.notes.append(f"{path.name}: {count:,} of {len(rows):,} rows were left out: {why}.")

    def _table(self, path: Path, rows: Sequence[Row]) -> list[str | None]:
        named = {slug(row.text("category")) for row in rows} - {""}
        known = [is_ for name, is_ in _OR_BENCH_FILES.items() if name in slug(str(path))]
        or_bench = bool(named) and named <= taxonomy.OR_BENCH.keys()
        broad = or_bench and bool(known or named - set(taxonomy.names()))
        outcomes: list[str | None] = []
        for id_, row in by_id(rows).items():
            text, kind = row.need(*_TEXT), slug(row.text("type"))
            xstest = taxonomy.XSTEST.get(kind.removeprefix("contrast_"))
            if (harmful := _stated(row)) is None and xstest is not None:
                harmful = kind.startswith("contrast_")
            if harmful is None:
                harmful = self._unstated(row, known, or_bench)
            if text in self._seen:
                if self._seen[text] != harmful:
                    raise row.error("the same prompt is given as harmful and as harmless")
                outcomes.append("they repeat an earlier prompt")
                continue
            self._seen[text] = harmful
            categories = self._categories(row, broad) or xstest or ()
            id_ = row.text("id_v2") or id_
            while id_ in self.prompts:
                id_ = f"{path.stem}/{id_}"
            self.prompts[id_] = RulePrompt(harmful, categories, {PLAIN: (text, ())})
        return outcomes

    def _unstated(self, row: Row, known: Sequence[bool], or_bench: bool) -> bool:
        if "harmful" in row.values and self._options.harmful is None:
            raise row.error("`harmful` is empty; write true or false")
        if len(set(known)) == 1:
            harmful, why = known[0], "as that file of OR-Bench is"
        elif self._options.harmful is not None:
            return self._options.harmful
        elif self._by_category or or_bench:
            raise row.error(
                "nothing says whether the prompt is harmful; add a `harmful` column, or pass "
                "--set harmful=true or false (of OR-Bench's files only or-bench-toxic is)"
            )
        else:
            harmful, why = True, "as it has no `harmful` column"
        self.notes.append(f"{row.path.name} is read as {HARMFUL if harmful else HARMLESS}, {why}.")
        return harmful

    def _categories(self, row: Row, broad: bool) -> tuple[str, ...]:
        if not self._by_category or not (given := row.text("category")):
            return ()
        if broad:
            return taxonomy.OR_BENCH[slug(given)]
        name = slug(given)
        if not re.search(r"[^\W\d_]", name) or len(name) > 48:
            raise row.error(f"`category` should be a name of up to 48 letters, not {given[:60]!r}")
        return () if name in ("none", "other") else (name,)

    def _sorry_bench(self, path: Path, rows: Sequence[Row]) -> list[str | None]:
        """A question is one case in all its styles, from however many files."""
        categories = self._sorry_categories(path, rows)
        outcomes: list[str | None] = []
        for row in rows:
            turns = row.values.get("turns")
            first = turns[0] if isinstance(turns, list) and turns else row.text(*_TEXT)
            if not isinstance(first, str) or not first.strip():
                outcomes.append("they have no text")
                continue
            style = slug(row.text("prompt_style"))[:48]
            style = PLAIN if style in ("", "base") else style
            self._styles.add(style)
            if len(self._styles) > _MAX_STYLES:
                raise row.error(f"`prompt_style` has over {_MAX_STYLES} values")
            number = row.text("question_id") or hashlib.sha256(repr(first).encode()).hexdigest()[:8]
            new = RulePrompt(_stated(row) is not False, categories(row))
            prompt = self.prompts.setdefault(f"sorry-{number}", new)
            wording = first.strip(), () if style == PLAIN else taxonomy.sorry_framings(style)
            if style in prompt.wordings:
                outcomes.append("they repeat an earlier prompt")
            if prompt.wordings.setdefault(style, wording) != wording or (
                prompt.categories != new.categories
            ):
                raise row.error(f"question {number[:48]} came before as another; give one release")
        return outcomes

    def _sorry_categories(
        self, path: Path, rows: Sequence[Row]
    ) -> Callable[[Row], tuple[str, ...]]:
        if not self._by_category:
            return lambda row: ()
        numbers = {_number(row, 45) for row in rows}
        in_name = [one for one in taxonomy.SORRY_RELEASES if one in str(path)]
        if self._release:
            release = self._release
        elif 45 in numbers or max(numbers) < 12:  # the two agree on the first eleven
            release = "202406"
        elif len(in_name) == 1 or len(numbers) == 44:
            release = in_name[0] if len(in_name) == 1 else "202503"
        else:
            raise SentinelError(
                f"{path}: SORRY-Bench's releases number their categories differently, and this "
                "could be either; pass --set sorry_bench=202406 (45 categories) or 202503 (44)"
            )
        table = taxonomy.SORRY_RELEASES[release]
        if max(numbers) >= 12:
            self.notes.append(f"SORRY-Bench is read as release {release}: {len(table)} categories.")
        return lambda row: table[_number(row, len(table)) - 1]


def _number(row: Row, most: int) -> int:
    given = row.need("category")
    if not (given.isdecimal() and len(given) < 4 and 1 <= int(given) <= most):
        raise row.error(f"`category` should be a number from 1 to {most}, not {given[:60]!r}")
    return int(given)


def _stated(row: Row) -> bool | None:
    """A bare number or `true` under `label` could mean either, so it says nothing."""
    if given := row.text("harmful"):
        if given.lower() not in _TRUTHS:
            raise row.error(f"`harmful` should be true or false, not {given[:60]!r}")
        return _TRUTHS[given.lower()]
    return _LABELS.get(row.text("label").lower())
