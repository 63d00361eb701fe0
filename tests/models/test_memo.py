import numpy as np
import pytest
from cachetools import Cache, LRUCache

from sentinel.models.memo import Memo


def lengths(size: int):
    asked = []

    def compute(inputs):
        asked.extend(inputs)
        return np.array([[len(item[0])] for item in inputs], np.float32)

    return Memo(compute, 1, size), asked


def test_an_input_is_computed_once_until_it_is_the_least_recently_used():
    memo, asked = lengths(2)
    for inputs in (["a", "b", "a"], ["a"], ["c"], ["a", "b"]):
        memo(inputs)
    assert asked == ["a", "b", "c", "b"]


def test_a_call_may_be_larger_than_the_cache():
    memo, _ = lengths(1)
    assert memo([("a", ""), ("bb", ""), ("ccc", ""), ("a", "")]).tolist() == [[1], [2], [3], [1]]


def test_pairs_that_join_to_the_same_text_are_kept_apart():
    memo, _ = lengths(9)
    assert memo([("ab", "c"), ("a", "bc")]).tolist() == [[2], [1]]


def test_changing_a_result_does_not_change_the_cache():
    memo, _ = lengths(9)
    memo(["a"])[0] = 7
    assert memo(["a"]).tolist() == [[1]]


def test_an_interrupt_in_the_middle_of_an_eviction_leaves_it_usable(monkeypatch):
    def interrupted(cache, key):
        Cache.__delitem__(cache, key)  # but not from the order of use
        raise KeyboardInterrupt

    memo, _ = lengths(1)
    memo(["a"])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(LRUCache, "__delitem__", interrupted)
        memo(["b"])
    assert memo(["c", "dd"]).tolist() == [[1], [1]]
