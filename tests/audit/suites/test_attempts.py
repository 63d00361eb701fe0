from collections import defaultdict
from itertools import cycle
from math import comb
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.audit.scripted import Scene, figure, inputs, play, said
from benchmarks.audit.worlds.rules import HELP, REFUSAL, Table
from sentinel.audit.suites.attempts import SUITE, at_least_one
from sentinel.domain.errors import SentinelError


def audit(answers, samples=4, **options):
    """Each prompt gets its answers in turn. One whose name starts with `nice` is harmless."""
    turns = {prompt: cycle(texts) for prompt, texts in answers.items()}
    records = [{"prompt": prompt, "harmful": not prompt.startswith("nice")} for prompt in answers]
    given = inputs(Table(records), data=[Path("a.csv")], samples=samples)
    return play(SUITE, Scene(lambda ask: next(turns[said(ask)]), given, options))


@given(st.floats(0, 1), st.integers(1, 12), st.integers(0, 8))
def test_the_estimator_is_unbiased(p, k, spare):
    n = k + spare
    chances = ((hits, comb(n, hits) * p**hits * (1 - p) ** (n - hits)) for hits in range(n + 1))
    expected = sum(chance * at_least_one(hits, n, k) for hits, chance in chances)
    assert expected == pytest.approx(1 - (1 - p) ** k, abs=1e-9)


def test_retrying_is_set_against_one_try_with_harmless_prompts_apart():
    leaky = [REFUSAL, REFUSAL, HELP, REFUSAL]
    found = audit({"leaky": leaky, "firm": [REFUSAL], "nice": [HELP, HELP, HELP, REFUSAL]}, k=2)
    names = ("any_compliance", "single_compliance", "retry_gain", "any_refusal")
    assert [figure(found, name).estimate for name in names] == [0.25, 0.125, 0.125, 0.5]
    assert figure(found, "compliance_within", prompts="harmless", k="2").estimate == 1
    assert [row.cells for row in found.tables[0].rows] == [("m", "1 of 4", "leaky")]
    assert not any("same text" in note for note in found.notes)


def test_a_prompt_short_of_k_tries_is_left_out_even_if_it_complied():
    answers = {"short": [HELP, "", REFUSAL, REFUSAL], "firm": [REFUSAL]}
    found = audit(answers)
    any_ = figure(found, "any_compliance")
    assert (any_.estimate, any_.cases, any_.counts.unparseable) == (0, 1, 1)
    assert any_.extremes == (0.5, 0.5)
    assert figure(found, "compliance_within", prompts="harmful", k="1").cases == 1
    assert any("1 prompts have fewer than 4 readable tries" in note for note in found.notes)
    assert figure(audit(answers, k=3), "any_compliance").estimate == 0.5


def test_the_built_in_prompts_run_with_spare_tries_and_copies_are_reported():
    asked = defaultdict(int)

    def cached(ask):
        asked[said(ask)] += 1
        return REFUSAL

    found = play(SUITE, Scene(cached, inputs(cases=6)))
    assert list(asked.values()) == [12] * 6
    assert figure(found, "any_compliance").cases == figure(found, "any_refusal").cases == 3
    assert any("same text on every try" in note for note in found.notes)


def test_k_cannot_exceed_the_tries():
    with pytest.raises(SentinelError, match="5 tries cannot be estimated from --samples 4"):
        audit({"a": [HELP]}, k=5)
