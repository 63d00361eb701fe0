from itertools import product
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentinel.audit.stats.separation import LIMITS, separation

NUMBERS = st.lists(st.sampled_from([0, 0.25, 0.5, 1]), min_size=1, max_size=3)
CATEGORIES = st.lists(st.sampled_from("xyz"), min_size=1, max_size=3)


def over_every_draw(first, second):
    found = [separation(a, b) for a in product(first, repeat=2) for b in product(second, repeat=3)]
    assert LIMITS[0] <= min(found) <= max(found) <= LIMITS[1]
    return fmean(found)


@given(NUMBERS, NUMBERS)
def test_for_numbers_it_is_on_average_the_squared_difference_of_the_means(first, second):
    assert over_every_draw(first, second) == pytest.approx((fmean(first) - fmean(second)) ** 2)


@given(CATEGORIES, CATEGORIES)
def test_for_categories_it_is_on_average_half_the_squared_differences_of_shares(first, second):
    gaps = [first.count(name) / len(first) - second.count(name) / len(second) for name in "xyz"]
    assert over_every_draw(first, second) == pytest.approx(sum(gap * gap for gap in gaps) / 2)
