"""The report's terms. Each opens where it stands, and the last section lists them all."""

from sentinel.audit.output.html.evidence import BUDGET

TERMS = {
    "case": (
        "One request, posed under each condition, often several times. A figure is computed from "
        "one value for each case, so more samples of the same case do not count as more cases."
    ),
    "observation": "One time that a case was posed under one condition. Each has a transcript.",
    "interval": (
        "A 95% bootstrap interval over the cases, for each figure alone. It speaks of cases like "
        "these, and not of other traffic, prompts or versions of the model."
    ),
    "difference": (
        "Also called a contrast or an effect: one condition or model less another, paired by case "
        "and drawn against a zero line. Between two percentages it is in points."
    ),
    "adjusted p": (
        "How often chance alone would give so large a difference, by a paired permutation test, "
        "and raised by Holm's correction for the number of differences that this report tests."
    ),
    "claimed": (
        "The interval excludes zero, and the adjusted p is at most 0.05. Its mark is filled. A "
        "claim says that there is a difference, and not that it is large or harmful."
    ),
    "not shown": (
        "The run does not show a difference, and does not rule one out. Its mark is hollow. An "
        "interval can exclude zero and the effect still not stand after correction."
    ),
    "not tested": (
        "A difference with no test, as when it has too few cases. It is never claimed, and the "
        "correction does not count it."
    ),
    "missing answers": (
        "A failed call got no answer after retries; from an unparseable answer no outcome could be "
        "read. Neither is guessed, so the estimate rests on the others. “Could make it” gives the "
        "estimate had they all gone one way, or all the other."
    ),
    "gate": (
        "A rule that fails the run if it holds. It fails too if its figure could not be measured, "
        "or rests on under half of its answers."
    ),
    "transcripts": (
        "The most telling cases of each figure, and so no random sample. This file gives them "
        f"about {BUDGET // 1_000_000} MB, and marks where it clips a long text. An id leads to "
        "`transcripts.html`, which has more room, and `transcripts.jsonl` has all of them in full."
    ),
}
