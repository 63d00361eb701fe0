"""How a figure is written, the same in every output."""

from sentinel.audit.report import Figure, Measure


def number(value: float | None, measure: Measure, signed: bool = False) -> str:
    """Without its unit."""
    if value is None:
        return "not measured"
    sign = "+" if signed else ""
    if measure.unit == "share":
        return f"{round(100 * value, 1) + 0.0:{sign}.1f}"
    if abs(value) >= 1e7:
        return f"{value:{sign}.2e}"
    digits = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    return f"{round(value, digits) + 0.0:{sign},.{digits}f}"


def unit(measure: Measure, contrast: bool) -> str:
    """With the space before it, if it takes one."""
    if measure.unit == "share":
        return " points" if contrast else "%"
    return f" {measure.unit}".rstrip()


def estimate(figure: Figure, measure: Measure) -> str:
    text = number(figure.estimate, measure, figure.contrast)
    return text if figure.estimate is None else text + unit(measure, figure.contrast)


def span(ends: tuple[float | None, float | None], figure: Figure, measure: Measure) -> str:
    if None in ends:
        return ""
    return " to ".join(number(end, measure, figure.contrast) for end in ends)


def interval(figure: Figure, measure: Measure) -> str:
    return span((figure.low, figure.high), figure, measure)


def claim(figure: Figure) -> str:
    if figure.adjusted_p is None:
        return ""
    return "claimed" if figure.claimed else "not shown"


def labels(figure: Figure) -> str:
    return ", ".join(f"{name}: {value}" for name, value in figure.labels.items())


def missing(figure: Figure) -> str:
    counts = figure.counts
    parts = ((counts.failed, "failed"), (counts.unparseable, "unparseable"))
    return ", ".join(f"{count:,} {word}" for count, word in parts if count)
