"""Masks, likeliest states and draws of rows, in NumPy."""

import numpy as np
import pytest
from pytest import approx

import bmc
import layer_cases as cases
from conftest import enumerate_spins, random_terms
from layer_cases import KINDS, ROWS, arguments, chain, mixed


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("shared", "mask_width"), [(False, 3), (True, 5)])
@pytest.mark.parametrize("name", ["log_z", "loss"])
def test_masked_rows_match_enumeration(kind, shared, mask_width, name):
    model, quantity = mixed(kind), getattr(cases, name)
    *arrays, mask = arguments(model, shared, mask_width)
    weights = np.linspace(0, 2, ROWS)
    found = getattr(model, name)(*arrays, weights, mask=mask, input_gradient=True)
    weights = weights / weights.sum() if name == "loss" else weights
    values = quantity(model, *arrays, mask)
    by_param, by_input = cases.gradients(quantity, model, weights, *arrays, mask)
    assert found.values == approx(values, abs=1e-12)
    assert found.total == approx(weights @ values, abs=1e-11)
    assert found.gradient == approx(by_param, abs=1e-7)
    assert found.input_gradient == approx(by_input, abs=1e-7)


def test_a_padded_row_is_a_shorter_chain_whatever_the_padding_holds():
    random = np.random.default_rng(0)
    params, outputs = random.normal(size=(3000, 17)), random.choice([-1.0, 1], (3000, 9))
    lengths = np.tile([0, 4, 9], 1000)
    mask = np.arange(9) < lengths[:, None]
    present = np.hstack([mask[:, 1:], mask])
    padded = np.where(present, params, np.nan), None, np.where(mask, outputs, -100)
    found, states = chain(9).loss(*padded, mask=mask), chain(9).likeliest(padded[0], mask=mask)
    assert found.values[::3] == approx(0, abs=1e-14)
    assert (found.gradient[~present] == 0).all()
    assert (states[~mask] == -1).all()
    for length in (4, 9):
        rows = lengths == length
        own = params[rows][present[rows]].reshape(1000, -1)
        short = chain(length).loss(own, None, outputs[rows, :length])
        assert found.values[rows] == approx(short.values, abs=1e-12)
        assert 3 * found.gradient[rows][present[rows]] == approx(short.gradient.ravel(), abs=1e-14)
        assert (states[rows, :length] == chain(length).likeliest(own)).all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("shared", "mask_width"), [(False, None), (False, 5), (True, 3)])
def test_likeliest_states_match_enumeration(kind, shared, mask_width):
    model = mixed(kind)
    params, inputs, outputs, mask = arguments(model, shared, mask_width)
    for clamps in [(inputs, outputs), (None if model.is_joint else inputs, None)]:
        found = model.likeliest(params, *clamps, mask=mask)
        for state, (states, exponents) in zip(
            found, cases.exponents(model, params, *clamps, mask), strict=True
        ):
            assert exponents[(states == state).all(1)] == approx([exponents.max()], abs=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_each_row_is_drawn_from_its_own_distribution(kind):
    model, count = mixed(kind), 4000
    params, inputs, outputs, mask = arguments(model, mask_width=5)
    outputs[:, 1:] = np.nan
    arrays = params, None if model.is_joint else inputs, outputs, mask
    *repeated, mask = (None if each is None else np.tile(each, (count, 1)) for each in arrays)
    draws = model.draw(*repeated, mask=mask, seed=1)
    assert (draws == model.draw(*repeated, mask=mask, seed=1, threads=1)).all()
    assert (draws != model.draw(*repeated, mask=mask, seed=2)).any()
    for row, (states, exponents) in enumerate(cases.exponents(model, *arrays)):
        chances = np.exp(exponents - np.logaddexp.reduce(exponents))
        counts = (draws[row::ROWS, None] == states).all(2).sum(0)
        assert counts.sum() == count
        assert (abs(counts - count * chances) < 5 * np.sqrt(count * chances * (1 - chances)) + 2).all()


@pytest.mark.parametrize("size", [7, 17])  # the second is too wide for the lanes
def test_states_of_cliques(size):
    terms = [random_terms(size, seed) for seed in range(3)]
    params = np.array([bmc.from_weights(*each).params for each in terms])
    model, clamps = bmc.from_weights(*terms[0]), np.full((3, size), np.nan)
    clamps[:, 2] = 1
    best = []
    for states, chances, _ in (enumerate_spins(*each) for each in terms):
        best.append(states[np.argmax(chances * (states[:, 2] == 1))])
    assert (model.likeliest(params, None, clamps) == best).all()
    assert (model.draw(params, None, clamps, temperature=1e-6) == best).all()
    assert (model.draw(params, None, clamps, temperature=1e6) != best).any()


def test_states_of_a_network_that_must_be_sliced_keep_their_clamps():
    weights, biases = random_terms(24)
    model, clamps = bmc.from_weights(weights, biases), np.append(np.full(8, np.nan), np.ones(16))
    states, chances, _ = enumerate_spins(weights[:8, :8], biases[:8] + weights[:8, 8:].sum(1))
    best = np.append(states[chances.argmax()], clamps[8:])
    assert (model.likeliest(outputs=clamps, max_memory="150M") == best).all()
    assert (model.draw(outputs=clamps, max_memory="150M", temperature=1e-6) == best).all()


@pytest.mark.parametrize(
    ("method", "changes", "error", "message"),
    [
        ("loss", {"mask": np.ones((ROWS, 4))}, bmc.InputError, r"\(rows, 3\) or \(rows, 5\), not \(37, 4\)"),
        ("loss", {"mask": np.ones((2, 3))}, bmc.InputError, "outputs has 37, mask has 2"),
        ("loss", {"weights": -np.ones(ROWS)}, bmc.InputError, "negative"),
        ("loss", {"engine": "gibbs"}, bmc.UsageError, 'cannot take engine="gibbs"'),
        ("loss", {"outputs": np.full((ROWS, 3), 2)}, bmc.InputError, "row 0 has"),
        ("log_z", {"moments": True}, bmc.UsageError, "moments= cannot go with mask="),
        ("likeliest", {"params": np.full(7, np.inf), "mask": None}, bmc.InputError, r"params\[0\] is inf"),
        ("likeliest", {"params": np.full(7, 1e300)}, bmc.InputError, "more than 1e300"),
        ("likeliest", {"inputs": None}, bmc.InputError, "inputs must be given"),
        ("likeliest", {"samples": 3}, TypeError, "unknown option 'samples'"),
        ("draw", {"inputs": np.zeros((ROWS, 1)), "mask": None}, bmc.InputError, r"inputs\[0, 0\] is 0"),
        ("draw", {"temperature": 0}, bmc.InputError, "temperature"),
    ],
)
def test_mistakes_are_named(method, changes, error, message):
    model = mixed(KINDS[0])
    _, inputs, outputs, _ = arguments(model)
    with pytest.raises(error, match=message):
        getattr(model, method)(**{"inputs": inputs, "outputs": outputs, "mask": np.ones((ROWS, 3))} | changes)


def test_a_network_that_is_too_wide_is_refused():
    with pytest.raises(bmc.NoAnswer, match="too wide"):
        bmc.parse("output s[70]; s -- s").likeliest()
