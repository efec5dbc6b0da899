"""Dictionaries, lists and records that are easy to misread, or that could crash the reading."""

import gc
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest
from proving.test_misreadings import ENDS, objects_to
from written import Sums

from verigame.proving.evaluation import Valuation
from verigame.proving.tracing.dynamics import trace


def value_of(function):
    bound = trace(Sums, lambda n, setting: function(setting.actions), ENDS).bound
    return Valuation(3, 1).vector(bound)


def selection_in_a_dictionary(k):
    x = np.zeros(k)
    selected = x[x >= 0]
    table = {"selected": selected}
    table["selected"] += 1
    return selected.sum() / k


def append_before_raising(k):
    items = []
    for _ in range(k):
        if k < 2:
            items.append(0.0)
            raise ValueError
    return 1


class Unnamed(tuple):
    _fields = 0


def tuple_with_false_fields(k):
    return 1 + len(Unnamed())


@pytest.mark.parametrize(
    "function", [selection_in_a_dictionary, append_before_raising, tuple_with_false_fields]
)
def test_a_value_is_refused_or_read_as_python_computes_it(function):
    assert function(3) == 1
    assert objects_to(function) or value_of(function) == 1


def test_a_dictionary_that_a_loop_is_filling_is_not_read_as_empty():
    def actions_as_keywords(k):
        table = {}
        for i in range(k):
            SimpleNamespace(**table)
            table[i] = 0.0
        return 0

    with pytest.raises(TypeError):
        actions_as_keywords(3)
    assert objects_to(actions_as_keywords)


Pair = namedtuple("Pair", "first second")


def test_a_named_tuple_is_read_whenever_garbage_is_collected():
    thresholds = gc.get_threshold()
    try:
        for period in range(1, 100):
            gc.set_threshold(period, 10**6, 10**6)
            assert value_of(lambda k: Pair(0, k)._replace(first=1).first) == 1
    finally:
        gc.set_threshold(*thresholds)
