from hypothesis import given
from hypothesis import strategies as st

from sentinel.audit.output.html.layout import axis_of
from sentinel.audit.report import Measure
from tests.audit.output.html.support import LENGTH, RATE, figure


def names(measure, *estimates, contrast=False):
    figures = [figure(measure, estimate=value, low=None, high=None) for value in estimates]
    axis = axis_of(measure, figures, contrast)
    return " ".join(map(axis.name, axis.ticks))


def test_axes_have_round_ticks_and_hold_zero():
    assert names(RATE, 0.4) == names(RATE, None) == "0% 25% 50% 75% 100%"
    assert names(RATE, 0.031) == "0% 1% 2% 3% 4%"
    assert names(RATE, 0.04, contrast=True) == "-1 0 +1 +2 +3 +4"
    assert names(LENGTH, 3500) == "0 1,000 2,000 3,000 4,000"
    assert names(Measure("r", "", "", unit="", bounds=(-1, 1)), 0.9) == "-1 -0.5 0 0.5 1"


@given(st.lists(st.floats(allow_nan=False), max_size=4), st.booleans())
def test_any_values_lie_on_the_axis_in_their_order(values, contrast):
    axis = axis_of(LENGTH, [figure(LENGTH, estimate=value) for value in values], contrast)
    places = [axis.x(value) for value in sorted(values)]
    assert places == sorted(places)
    assert 2 <= len(axis.ticks) <= 7  # the style has a grid for these
    slack = (axis.ticks[-1] - axis.ticks[0]) * 1e-6
    assert all(
        axis.ticks[0] - slack <= v <= axis.ticks[-1] + slack for v in values if abs(v) < 1e300
    )
    assert 0 in axis.ticks
