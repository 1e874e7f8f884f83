import io

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import bmc
from conftest import BUILD, EXAMPLES, run


def test_a_pair_follows_its_closed_form():
    model, temperatures = bmc.parse("output a, b; a -- b = 1"), np.linspace(2, 0.5, 4)
    found = model.scan(temperatures)
    assert found.exact and [point["temperature"] for point in found.points] == list(temperatures)
    assert found.to_frame().energy.to_numpy() == approx(-np.tanh(1 / temperatures))
    assert model.scan(2, {"a": -1}).points[0]["m"] == approx(-1 - np.tanh(0.5))
    for wrong in [], [1, -1]:
        with pytest.raises(bmc.UsageError, match="temperatures"):
            model.scan(wrong)


def test_a_sampled_frame_is_the_csv_of_the_command():
    potts = EXAMPLES / "potts.bm"
    options = ["--temperatures", "1:2:3", "--engine", "gibbs", "--samples", "1024", "-o", "-"]
    written = pd.read_csv(io.StringIO(run(BUILD / "bmc", "scan", potts, *options)))
    frame = bmc.load(potts).scan("1:2:3", engine="gibbs", samples=1024).to_frame()
    pd.testing.assert_frame_equal(frame, written, check_dtype=False)
