import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
from pytest import approx

import bmc
from conftest import EXAMPLES, enumerate_spins, random_terms

LAYER = bmc.parse("input real x[2]; output y[3]; hidden h; x -- {y, h}; y -- h")
RANDOM = np.random.default_rng(0)
INPUTS, OUTPUTS = RANDOM.normal(size=(5, 2)), RANDOM.choice([-1, 1, np.nan], size=(5, 3))


def test_each_row_may_have_its_own_parameters():
    terms = [random_terms(4, seed) for seed in range(20)]
    models = [bmc.from_weights(*pair) for pair in terms]
    result = models[0].log_z([model.params for model in models], moments=True)
    for row, (states, chances, log_z) in enumerate(enumerate_spins(*pair) for pair in terms):
        assert result.values[row] == approx(log_z, abs=1e-11)
        assert result.means[row] == approx(chances @ states, abs=1e-9)
        assert result.gradient[row] == approx([*result.correlations[row], *result.means[row]], abs=1e-9)


@pytest.mark.parametrize("shape", [(15,), (5, 15)])
def test_gradients_agree_with_differences(shape):
    params = RANDOM.normal(size=shape)
    result = LAYER.loss(params, INPUTS, OUTPUTS, np.arange(5), input_gradient=True)

    def loss(flat):
        moved, inputs = np.split(flat, [params.size])
        return LAYER.loss(moved.reshape(shape), inputs.reshape(5, 2), OUTPUTS, np.arange(5)).total

    expected = scipy.optimize.approx_fprime(np.append(params, INPUTS), loss)
    assert np.append(result.gradient, result.input_gradient) == approx(expected, abs=1e-6)


def test_scipy_finds_what_fit_finds():
    model = bmc.parse("input smoker; output cancer, bronchitis; {smoker, cancer} -- {cancer, bronchitis}")
    frame = pd.read_csv(EXAMPLES / "clinic.csv")[["bronchitis", "cancer", "smoker", "count"]]
    found = scipy.optimize.minimize(
        model.loss, model.params, model.arrays(frame, weights="count"), jac=True, tol=1e-9
    )
    assert found.fun == approx(model.fit(frame, weights="count").training.loss, abs=1e-10)
    by_name = model.loss(None, frame[["smoker"]], frame[["bronchitis", "cancer"]], frame["count"])
    assert by_name.total == approx(found.fun, abs=1e-10)


def test_series_are_read_by_name():
    model = bmc.parse("output a, b")
    params, row = pd.Series({"bias(b)": -2, "bias(a)": 2}), pd.Series({"b": -1, "a": 1})
    expected = approx(2 * np.log1p(np.exp(-4)))
    assert model.loss(params, outputs=row).total == expected
    model.params = params
    assert model.loss(outputs=[1, -1]).total == expected
    with pytest.raises(bmc.InputError, match="'a' is among only one"):
        model.params = row
    weights = pd.DataFrame([[0.5, 0], [0, 0.5]], index=["b", "a"], columns=["a", "b"])
    assert list(bmc.from_weights(weights, row).params) == [0.5, 1, -1]


def test_contiguous_doubles_are_not_copied():
    inputs, outputs = np.ones((50000, 2)), np.ones((50000, 3))
    inputs.flags.writeable = False
    LAYER.loss(None, inputs, outputs)
    tracemalloc.start()
    result = LAYER.loss(None, inputs, outputs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * result.values.nbytes
    assert LAYER.loss(None, inputs.astype(">f4"), np.asfortranarray(outputs)).total == result.total


def test_seeds_share_one_kernel(monkeypatch):
    compiled = []
    kernel = bmc._native.Kernel
    monkeypatch.setattr(bmc._native, "Kernel", lambda *given: compiled.append(given) or kernel(*given))
    model = bmc.parse("output s[4]; s -- s = 0.3")
    seeds = [0, 1, 2**64 - 1, np.int32(1)]
    totals = [model.log_z(engine="gibbs", seed=seed).total for seed in seeds]
    assert len(compiled) == 1
    assert len(set(totals)) == 3
    assert totals[3] == totals[1]


def test_threads_may_share_a_model():
    params = RANDOM.normal(size=(200, 15))
    with ThreadPoolExecutor(4) as pool:
        totals = list(pool.map(lambda own: LAYER.loss(own, INPUTS, OUTPUTS).total, params))
    assert totals == [LAYER.loss(own, INPUTS, OUTPUTS).total for own in params]


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"params": np.ones(14)}, bmc.InputError, r"params must have shape \(15,\) or \(rows, 15\)"),
        ({"params": np.ones((4, 15))}, bmc.InputError, "params has 4, inputs has 5"),
        ({"params": np.full(15, np.nan)}, bmc.InputError, r"params\[0\] is nan"),
        ({"params": "abc"}, TypeError, "params must hold real numbers"),
        ({"params": [[1], [1, 2]]}, bmc.InputError, "not an array"),
        ({"inputs": None}, bmc.InputError, "inputs must be given"),
        ({"inputs": INPUTS.T}, bmc.InputError, r"inputs must have shape \(rows, 2\), not \(2, 5\)"),
        ({"inputs": INPUTS * np.inf}, bmc.InputError, r"inputs\[0, 0\] is -?inf, but 'x\[0\]' must be"),
        ({"outputs": None}, bmc.InputError, "outputs must be given"),
        (
            {"outputs": np.zeros((5, 3))},
            bmc.InputError,
            r"outputs\[0, 0\] is 0, but 'y\[0\]' must be -1, 1 or NaN",
        ),
        ({"weights": np.ones((5, 1))}, bmc.InputError, "weights must have shape"),
        ({"weights": np.zeros(5)}, bmc.InputError, "all are 0"),
        ({"temperature": 0}, bmc.InputError, "temperature"),
        ({"seed": -1}, bmc.UsageError, "seed"),
        ({"engine": "fast"}, bmc.UsageError, "engine"),
    ],
)
def test_wrong_arguments_are_named(changes, error, message):
    with pytest.raises(error, match=message):
        LAYER.loss(**{"inputs": INPUTS, "outputs": OUTPUTS} | changes)
