"""States in results are read back as the same states."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import bmc
from conftest import EXAMPLES

# The labels of a unit, and what results hold for its states.
CASES = [
    ('"1", "2", "3"', [1, 2, 3]),
    ('"2", "0", "-1"', [2, 0, -1]),
    ('"1", "2", "3+"', ["1", "2", "3+"]),
    ('"1", "01", "2"', ["1", "01", "2"]),
    ("low, mid, high", [0, 1, 2]),
    ("no, yes, maybe", [0, 1, 2]),
    ("no, maybe, yes", ["no", "maybe", "yes"]),
    ('"1", "2"', [1, 2]),
    ('"1", "0"', [1, 0]),
    ("no, yes", [-1, 1]),
    ("f, m", [-1, 1]),
    ("yes, no", ["yes", "no"]),
]


@pytest.mark.parametrize(("labels", "cells"), CASES)
def test_results_are_read_back_as_the_same_states(labels, cells):
    many = len(cells) == 3
    unit = "output a of 3; bias a:1 = 0.5; bias a:2 = 1" if many else "output a; bias a = 0.5"
    model = bmc.parse(f"{unit}; output b; bias b = 0.25; states a = {labels}; states b = no, yes")
    chances = model.infer().marginals
    array, frame = model.sample(200, seed=1), model.sample(200, seed=1, as_frame=True)
    states = np.array([cells.index(cell) for cell in array[:, 0]])
    b = (array[:, 1] == 1).astype(int)
    log_p = np.log(np.array(chances["a"])[states] * np.array(chances["b"])[b])
    assert np.bincount(states) / 200 == approx(chances["a"], abs=0.12)

    for table in array, frame, frame.to_numpy(), pl.DataFrame(frame.to_dict("list")):
        assert model.score(table, per_row=True).log_p == approx(log_p)
        assert model.loss(None, *model.arrays(table)).total == approx(-log_p.mean())
        assert np.array(model.predict(table, impute=True, map=True))[:, 0].tolist() == array[:, 0].tolist()
    assert model.loss(outputs=frame).values == approx(-log_p)
    assert model.score(array[:1]).loss == approx(-log_p[0])
    assert model.copy().fit(array).infer().marginals["a"] == approx(np.bincount(states) / 200, abs=1e-4)

    found = model.map(best=2 * len(cells))
    assert found.state == {"a": cells[-1], "b": 1}
    assert model.labelled(model.likeliest()).tolist() == [[cells[-1], 1]]
    for each in found.states:
        assert model.map(each["state"]).energy == approx(each["energy"])


def test_imputing_keeps_known_labels_and_fills_in_labels():
    model = bmc.parse('output a of 3; states a = "1", "2", "3"; bias a:1 = 8')
    assert list(model.predict(pd.DataFrame({"a": [3, None, 1]}), impute=True, map=True)["a"]) == [3, 2, 1]
    with pytest.raises(bmc.InputError, match="must be a state from 0 to 2"):
        model.labelled([[3]])


def test_a_label_of_several_words_gets_a_hint():
    with pytest.raises(bmc.InputError, match='double quotes, as in "I-place"'):
        bmc.load(EXAMPLES / "tagger.bm").map("tag[2]=I-place")
