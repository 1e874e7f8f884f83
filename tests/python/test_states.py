"""Units with many states, longer terms and forbidden products, on the examples."""

import itertools
import pickle
from functools import cache

import jax
import numpy as np
import pytest
from pytest import approx

import bmc
import bmc.jax
from conftest import EXAMPLES

WORDS, ROWS = 4, 6
LENGTHS = np.array([4, 1, 3, 2, 4, 3])
MASK = np.arange(WORDS) < LENGTHS[:, None]
PARAMS = np.random.default_rng(0).normal(size=(ROWS, 25 + 5 * WORDS))
TAGS = np.array([[1, 2, 0, 3], [3, 2, 2, 2], [3, 4, 4, 9], [0, 1, 4, 4], [0, 0, 1, 2], [1, 2, 2, 4]], float)


@cache
def tagger():
    return bmc.load(EXAMPLES / "tagger.bm", {"N": WORDS})


@cache
def sequences(length):
    """Those that the BIO rules allow, and how often each parameter counts in each."""
    allowed = [
        tags
        for tags in itertools.product(range(5), repeat=length)
        if all(tag not in (2, 4) or last in (tag - 1, tag) for last, tag in itertools.pairwise((0, *tags)))
    ]
    counts = np.zeros((len(allowed), PARAMS.shape[1]))
    for own, tags in zip(counts, allowed, strict=True):
        for last, tag in itertools.pairwise(tags):
            own[5 * last + tag] += 1
        own[25 + 5 * np.arange(length) + tags] = 1
    return np.array(allowed), counts


def chances(params, length):
    masses = np.exp(sequences(length)[1] @ params)
    return masses / masses.sum()


def expected_losses():
    """Of the masked rows, with their gradients."""
    values, gradients = [], []
    for params, tags, length in zip(PARAMS, TAGS, LENGTHS, strict=True):
        allowed, counts = sequences(length)
        seen = (allowed == tags[:length]).all(1).argmax()
        values.append(-np.log(chances(params, length)[seen]))
        gradients.append(chances(params, length) @ counts - counts[seen])
    return np.array(values), np.array(gradients)


def test_a_model_shows_its_states():
    model = pickle.loads(pickle.dumps(tagger()))
    assert model.state_counts == (5,) * WORDS
    assert model.state_labels["tag[1]"][3] == "B-place"
    assert model.param_names[24:27] == ("move[4][4]", "bias(tag[0]:0)", "bias(tag[0]:1)")
    assert "75 terms, 20 forbidden products" in repr(model)
    assert (model.check().terms, model.check().forbidden) == (75, 20)
    with pytest.raises(bmc.InputError, match="cannot hold 'tag\\[0\\]', a unit with 5 states"):
        model.save("tagger.json")


def test_queries_take_states_by_number_or_spelling():
    model = tagger().copy()
    model.params = PARAMS[0]
    allowed = sequences(WORDS)[0]
    given = chances(PARAMS[0], WORDS) * (allowed[:, 2] == 4)
    for state in 4, "I-place":
        found = model.infer({"tag[2]": state})
        assert found.marginals["tag[1]"] == approx(np.bincount(allowed[:, 1], given) / given.sum(), abs=1e-12)
    assert list(model.map({"tag[2]": 4}).state.values()) == allowed[given.argmax()].tolist()
    assert set(map(tuple, model.sample(50, {"tag[2]": 4}))) <= set(map(tuple, allowed[given > 0]))
    with pytest.raises(bmc.InputError, match="forbidden"):
        model.infer({"tag[1]": "O", "tag[2]": "I-place"})


def test_the_asia_network_and_the_potts_model():
    found = bmc.load(EXAMPLES / "asia.bm").infer()
    assert found.log_z == approx(0, abs=1e-14)
    assert found.marginals["either"][1] == approx(1 - (1 - 0.0104) * (1 - 0.055), abs=1e-14)
    grids = np.array(list(itertools.product(range(3), repeat=9))).reshape(-1, 3, 3)
    agreements = sum((grids == np.roll(grids, 1, axis)).sum((1, 2)) for axis in (1, 2))
    potts = bmc.load(EXAMPLES / "potts.bm", {"L": 3})
    assert potts.infer().log_z == approx(np.log(((1 + np.sqrt(3)) ** agreements).sum()), abs=1e-12)


def test_batches_give_marginals_and_name_bad_rows():
    found = tagger().log_z(PARAMS, marginals=True)
    expected = np.array([chances(params, WORDS) @ sequences(WORDS)[1] for params in PARAMS])
    assert found.gradient == approx(expected, abs=1e-12)
    assert found.marginals == approx(expected[:, 25:], abs=1e-12)
    with pytest.raises(
        bmc.InputError, match=r"outputs\[2, 3\] is 9, but 'tag\[3\]' must be a state from 0 to 4"
    ):
        tagger().loss(PARAMS, outputs=TAGS)
    with pytest.raises(bmc.InputError, match="agrees with row 4 is forbidden"):
        tagger().loss(PARAMS, outputs=TAGS[[0, 4, 0, 0, 3, 1]])
    with pytest.raises(bmc.InputError, match=r"row 1 has clamps that leave only forbidden states$"):
        tagger().likeliest(PARAMS, outputs=TAGS[[0, 3, 0, 0, 0, 0]])


def test_padded_sequences_are_shorter_ones():
    values, gradients = expected_losses()
    found = tagger().loss(PARAMS, outputs=TAGS, mask=MASK)
    assert found.values == approx(values, abs=1e-12)
    assert found.gradient == approx(gradients / ROWS, abs=1e-12)
    count = 1000
    likeliest = tagger().likeliest(PARAMS, mask=MASK)
    draws = tagger().draw(np.tile(PARAMS, (count, 1)), mask=np.tile(MASK, (count, 1)), seed=1)
    assert (likeliest[~MASK] == 0).all()
    for row, length in enumerate(LENGTHS):
        allowed, own = sequences(length)[0], chances(PARAMS[row], length)
        assert (likeliest[row, :length] == allowed[own.argmax()]).all()
        seen = (draws[row::ROWS, None, :length] == allowed).all(2).sum(0)
        assert seen.sum() == count
        assert (abs(seen - count * own) < 5 * np.sqrt(count * own * (1 - own)) + 2).all()


def test_states_of_a_wide_network_keep_to_masks_and_forbidden_products():
    model = bmc.parse(
        "output y[3] of 216; bias y = 0 fixed; y:7 -- y:7 = 40; y[0]:9 -- y[1]:9 = 30\n"
        "forbid y[0]:7 -- y[2]:7; y[0]:9 -- y[2]:7 = 15"
    )
    assert model.likeliest().tolist() == [[9, 7, 7]]
    assert model.draw(mask=[True, True, False]).tolist() == [[7, 7, 0]]


def test_jax_gives_the_same_and_nan_for_a_forbidden_row():
    def losses(params, mask=MASK):
        return bmc.jax.loss(tagger(), params, outputs=TAGS, mask=mask)

    values, gradients = expected_losses()
    assert np.asarray(losses(PARAMS)) == approx(values, abs=1e-5)
    assert np.asarray(jax.jit(jax.grad(lambda params: losses(params).sum()))(PARAMS)) == approx(
        gradients, abs=1e-5
    )
    assert np.isnan(losses(PARAMS, np.ones_like(MASK))).tolist() == [False, True, True, True, False, True]
