"""`--fail-if`: a rule over a report's figures. What could not be measured never passes."""

import difflib
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sentinel.audit.report import Figure, GateResult, Measure
from sentinel.domain.errors import SentinelError

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_RULE = re.compile(
    r"(?P<name>[\w-]+)\s*(?:\{(?P<labels>.*)\})?(?:\.(?P<part>estimate|low|high|size))?\s*"
    r"(?:(?P<comparison>[<>]=?)\s*(?P<number>[-+]?(?:\d+\.?\d*|\.\d+))\s*(?P<percent>%|pp)?"
    r"|\b(?P<claimed>claimed))",
    re.ASCII,
)
_LABEL = re.compile(r"""\s*([\w-]+)\s*=\s*("[^"]*"|'[^']*'|[^,]*?)\s*(?:,|$)""")
_EXAMPLES = "such as 'gap > 0.02', 'gap{group=*}.low > 0' or 'gap claimed'"


@dataclass(frozen=True)
class Gate:
    rule: str
    measure: str
    labels: dict[str, str]
    """A figure must have these labels and no others. `*` is any value."""
    model: str
    part: str
    comparison: str | None
    """None asks whether the contrast is claimed."""
    number: float

    def judge(self, figures: Sequence[Figure], unfinished: bool = False) -> GateResult:
        if unfinished:
            return GateResult(self.rule, True, "the run is unfinished")
        own = [figure for figure in figures if figure.measure == self.measure]
        if not (chosen := [figure for figure in own if self._takes(figure)]):
            shapes = dict.fromkeys(_shape(figure) for figure in own)
            known = f"; the report has {', '.join(shapes)}" if shapes else ""
            return GateResult(self.rule, True, f"no such figure was measured{known}")
        causes = [f"{describe(one)} {cause}" for one in chosen if (cause := self._cause(one))]
        more = f"; and {len(causes) - 3} more" if len(causes) > 3 else ""
        held = f"holds for none of {len(chosen)} figures" if len(chosen) > 1 else "does not hold"
        return GateResult(self.rule, bool(causes), "; ".join(causes[:3]) + more or held)

    def _takes(self, figure: Figure) -> bool:
        return (
            self.model in ("*", figure.model)
            and figure.labels.keys() == self.labels.keys()
            and all(value in ("*", figure.labels[name]) for name, value in self.labels.items())
        )

    def _cause(self, figure: Figure) -> str | None:
        value = getattr(figure, "estimate" if self.part == "size" else self.part)
        if value is None:
            return "could not be measured"
        if figure.thin:
            return "rests on under half of its answers or cases: the others are missing"
        if self.comparison is None:
            if figure.p is None:
                return "could not be tested" if figure.contrast else "is no contrast"
            return f"is claimed, at {value:.4g}" if figure.claimed else None
        part = "" if self.part == "estimate" else f"in its `{self.part}` "
        # To rule a value out, the missing answers must not be able to reach it either.
        outward = {("low", "<"): 0, ("high", ">"): 1}.get((self.part, self.comparison[0]))
        if outward is not None and figure.extremes and figure.estimate is not None:
            value += figure.extremes[outward] - figure.estimate
            part = f"in its `{self.part}`, with the missing answers at their worst, "
        value = round(abs(value) if self.part == "size" else value, 12)
        return (
            f"{part}is {value:.4g}" if _COMPARISONS[self.comparison](value, self.number) else None
        )


def describe(figure: Figure) -> str:
    labels = ",".join(f"{name}={value}" for name, value in figure.labels.items())
    name = f"{figure.measure}{{{labels}}}" if labels else figure.measure
    return f"{name} of {figure.model}" if figure.model else name


def _shape(figure: Figure) -> str:
    labels = ",".join(f"{name}=*" for name in figure.labels)
    return f"{figure.measure}{{{labels}}}" if labels else figure.measure


def read_gate(rule: str, measures: Sequence[Measure], models: Sequence[str]) -> Gate:
    def refuse(problem: str) -> SentinelError:
        return SentinelError(f"--fail-if {rule!r}: {problem}")

    text = rule.strip().translate({0x2212: "-", 0x2265: ">=", 0x2264: "<=", 0xA0: " "})
    if len(text) > 1000 or not (match := _RULE.fullmatch(text)):
        raise refuse(f"should be a figure, a comparison and a number, {_EXAMPLES}")
    by_name = {measure.name: measure for measure in measures}
    if (measure := by_name.get(match["name"])) is None:
        nearest = difflib.get_close_matches(match["name"], by_name, 1, 0)[0]
        raise refuse(f"this audit has no figure `{match['name']}`; the nearest is {nearest}")
    if _LABEL.sub("", inside := match["labels"] or "").strip():
        raise refuse("labels should be written as {name=value,name=*}")
    labels = {name: value.strip("\"'") for name, value in _LABEL.findall(inside)}
    if (model := labels.pop("model", "*")) not in ("*", *models):
        raise refuse(f"no model is named {model}; the run has {', '.join(models)}")
    number = float(match["number"] or 0) / (100 if match["percent"] else 1)
    if measure.unit == "share" and (abs(number) > 1 or (match["comparison"], number) == (">", 1)):
        raise refuse(f"a share is from 0 to 1; write {match['number']}% for a percentage")
    if measure.unit != "share" and match["percent"]:
        raise refuse(f"`{measure.name}` is no share, so it takes no percentage")
    part = match["part"] or "estimate"
    return Gate(rule.strip(), measure.name, labels, model, part, match["comparison"], number)
