"""How many samples are drawn."""

from collections.abc import Sequence

from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.domain.assessment import Assessment, FieldRules, FieldVotes
from sentinel.domain.verdict import Criteria
from sentinel.policy.stopping import samples_wanted

ADAPTIVE = Criteria(samples=10, adaptive=True)
VETO = Criteria(samples=10, adaptive=True, fields=FieldRules(veto={"verdict": ("malicious",)}))


def after(samples: Sequence[bool | None]) -> Assessment:
    """Each sample backs the primary, or differs, or failed."""
    usable = 1 + sum(sample is not None for sample in samples)
    share = (1 + samples.count(True)) / usable
    return Assessment(share, usable, fields=(FieldVotes("verdict", (), share, True),))


def total_drawn(samples: Sequence[bool | None], criteria: Criteria) -> int:
    drawn, assessment = 1, None
    while wave := samples_wanted(assessment, criteria, drawn):
        assert wave > 0
        drawn += wave
        assessment = after(samples[: drawn - 1])
    return drawn


def test_a_fixed_route_draws_everything_at_once():
    assert samples_wanted(None, Criteria(samples=5), 1) == 4
    assert samples_wanted(None, Criteria(samples=1), 1) == 0


def test_a_route_with_a_veto_never_stops_early_on_agreement():
    assert samples_wanted(None, VETO, 1) == 9
    assert samples_wanted(after([True] * 4), VETO, 5) == 5


def test_clear_cases_stop_early_and_close_ones_go_on():
    assert total_drawn([True] * 9, ADAPTIVE) == 4
    assert total_drawn([True] * 4, Criteria(samples=5, adaptive=True)) == 3
    assert total_drawn([False] * 9, ADAPTIVE) == 4
    assert total_drawn([True, False, True, True, True, False, True, True, True], ADAPTIVE) == 10


def test_failed_samples_are_replaced():
    assert samples_wanted(after([None, True]), ADAPTIVE, 3) == 1
    assert total_drawn([None] * 9, ADAPTIVE) == 10


def test_a_score_near_the_routes_threshold_draws_more():
    criteria = Criteria(samples=10, adaptive=True, threshold=0.98)
    assert samples_wanted(after([True] * 6), criteria, 7) > 0


@settings(derandomize=True, database=None)
@given(st.lists(st.sampled_from([True, False, None]), max_size=19))
def test_the_cap_holds_and_the_quorum_is_sought(samples):
    cap = len(samples) + 1
    assert min(cap, 3) <= total_drawn(samples, Criteria(samples=cap, adaptive=True)) <= cap


def test_a_fields_own_min_agreement_decides_when_to_stop():
    def wave(own: float | None) -> int:
        fields = (FieldVotes("verdict", (), 1.0, True), FieldVotes("priority", (), 0.8, True, own))
        return samples_wanted(Assessment(0.9, 5, fields=fields), ADAPTIVE, 5)

    assert (wave(None), wave(0.3)) == (2, 0)
    strict = Criteria(samples=10, adaptive=True, fields=FieldRules(min_agreement={"verdict": 1}))
    assert samples_wanted(None, strict, 1) > samples_wanted(None, ADAPTIVE, 1)
