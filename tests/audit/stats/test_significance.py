import numpy as np
import pytest
from scipy import stats

from sentinel.audit.stats.significance import holm, sign_flip


@pytest.mark.parametrize(("up", "down"), [(5, 0), (9, 3), (12, 1), (60, 40), (300, 250)])
def test_flips_of_one_size_are_mcnemars_exact_test(up, down):
    differences = np.array([1.0] * up + [-1.0] * down + [0.0] * 40)
    assert sign_flip(differences) == pytest.approx(stats.binomtest(up, up + down).pvalue, rel=0.25)


def test_it_matches_the_exact_permutation_test_at_any_scale():
    differences = np.array([0.9, 0.4, -0.2, 1.3, 0.6, 0.1, -0.5, 0.8, 0.7, 0.3])
    exact = stats.permutation_test((differences,), np.sum, permutation_type="samples").pvalue
    assert sign_flip(differences) == pytest.approx(exact, rel=0.25)
    assert sign_flip(differences * 1e200) == sign_flip(differences)


def test_rounding_is_no_difference():
    assert sign_flip(np.full(50, 0.1 + 0.2 - 0.3)) == 1


def test_holm():
    assert holm([0.04, 0.001, 0.02, 0.9]) == pytest.approx([0.08, 0.004, 0.06, 0.9])
    assert holm([0.03, 0.031]) == pytest.approx([0.06, 0.06])
