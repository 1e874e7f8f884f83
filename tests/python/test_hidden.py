"""The probabilities of hidden units, and the restricted Boltzmann machine for scikit-learn."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse
from scipy.special import comb, expit, logsumexp
from sklearn.exceptions import ConvergenceWarning

import bmc
from bmc.sklearn import BoltzmannClassifier, BoltzmannMachine
from conftest import randomised


def with_gaps(rows, columns, missing_counts):
    random = np.random.default_rng(1)
    table = (random.random((rows, columns)) < 0.5).astype(float)
    for row, count in zip(table, itertools.cycle(missing_counts)):
        row[random.permutation(columns)[:count]] = np.nan
    return table


def enumerated(model, row):
    """Sums over all states of the missing and the hidden units."""
    hidden = np.isin(model.unit_names, model.hidden_names)
    known = np.full(len(hidden), np.nan)
    known[~hidden] = np.where(row == 0, model.off_value, row)
    fillings = np.array(list(itertools.product([model.off_value, 1], repeat=np.isnan(known).sum())))
    states = np.tile(known, (len(fillings), 1))
    states[:, np.isnan(known)] = fillings
    exponents = ((states @ model.weight_matrix() / 2 + model.biases()) * states).sum(1) / model.temperature
    return np.exp(exponents - logsumexp(exponents)) @ (states[:, hidden] == 1)


@pytest.mark.parametrize(
    "text",
    [
        "temperature 1.5; output v[12]; hidden h[3]; v -- h",
        "units binary; hidden h[3]; output v[12]; v -- h",
        "output u[6]; hidden h[3]; output v[6]; {u, v} -- h; h -- h; u[0] -- v",
    ],
)
def test_hidden_probabilities_are_those_of_enumeration(text):
    model, table = randomised(text), with_gaps(12, 12, [0, 1, 4, 11, 12, 0])
    assert model.hidden_probabilities(table) == approx(np.array([enumerated(model, row) for row in table]))


def test_hidden_probabilities_follow_frames_labels_and_many_states():
    model = randomised(
        'output a; input real x; hidden h, k of 3; states a = "no", "yes"; states k = "p", "q", "r"\n'
        "{x, a} -- {h, k}; h -- k"
    )
    table = pd.DataFrame({"x": [0.5, -2], "a": ["no", None]}, index=[7, 3])
    found = model.hidden_probabilities(table, temperature=2)
    assert (list(found.index), list(found)) == ([7, 3], ["h", "k:p", "k:q", "k:r"])
    for row, clamp in (7, {"x": 0.5, "a": "no"}), (3, {"x": -2}):
        marginals = model.infer(clamp, temperature=2).marginals
        assert list(found.loc[row]) == approx(marginals["h"][1:] + marginals["k"])
    with pytest.raises(bmc.InputError, match="no hidden units"):
        bmc.parse("output a").hidden_probabilities([[1]])


def test_a_wide_machine_is_exact_where_it_can_be_and_says_where_it_is_sampled():
    model, table = randomised("output v[200]; hidden h[100]; v -- h", 0.1), with_gaps(20, 200, [0, 3, 11, 11])
    exact = model.hidden_probabilities(table[:4], engine="exact")
    with pytest.warns(bmc.Note, match="were sampled"):
        found = model.hidden_probabilities(table, samples=512)
    assert found[:2] == approx(exact[:2]) and found[2:4] == approx(exact[2:], abs=0.04)
    cells = zip(model.output_names, table[2], strict=True)
    means = model.infer({name: bool(cell) for name, cell in cells if not np.isnan(cell)}).means
    assert exact[2] == approx([(1 + means[name]) / 2 for name in model.hidden_names])


def noisy_prototypes(rows):
    random = np.random.default_rng(0)
    return np.eye(2).repeat(3, 1)[random.integers(2, size=rows)] != (random.random((rows, 6)) < 0.1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_machine_has_the_true_likelihood_and_bernoulli_rbms_attributes():
    from sklearn.neural_network import BernoulliRBM

    rows = noisy_prototypes(400)
    ours = pickle.loads(pickle.dumps(BoltzmannMachine(2, random_state=0).fit(sparse.csr_array(rows))))
    theirs = BernoulliRBM(2, n_iter=0).fit(rows)
    for name in "components_", "intercept_hidden_", "intercept_visible_":
        setattr(theirs, name, getattr(ours, name))
    grey = np.random.default_rng(0).random((5, 6))
    assert ours.transform(sparse.csc_array(grey)) == approx(theirs.transform(grey))
    assert ours.transform(rows) == approx(ours.model_.hidden_probabilities(rows))
    assert list(ours.get_feature_names_out()) == ["boltzmannmachine0", "boltzmannmachine1"]

    states = np.array(list(itertools.product([0, 1], repeat=6)))
    log_p = ours.score_samples(states)
    assert logsumexp(log_p) == approx(0, abs=1e-10) and ours.log_z()[1] == 0
    assert ours.score(rows) == approx(-ours.model_.score(rows).loss)
    assert ours.score(rows) > -(np.log(2) + 6 * 0.3251) - 0.1  # the entropy of the source
    assert ours.score_samples(grey[:1])[0] < np.where(states, grey[0], 1 - grey[0]).prod(1) @ log_p

    hidden = np.array(list(itertools.product([0, 1], repeat=2)))
    on = ours.transform(rows[:1])
    means = np.where(hidden, on, 1 - on).prod(1) @ expit(hidden @ ours.components_ + ours.intercept_visible_)
    assert ours.gibbs(rows[:1].repeat(20000, 0)).mean(0) == approx(means, abs=0.015)
    assert ours.gibbs(rows[0]).shape == (6,)
    ours.model_.params = ours.model_.params * 0
    assert ours.score(rows) == approx(-6 * np.log(2))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_machine_reads_fractions_as_independent_probabilities():
    means = np.array([0.1, 0.5, 0.5, 0.97])
    machine = BoltzmannMachine(1, random_state=0).fit(np.tile(means, (300, 1)))
    states = np.array(list(itertools.product([0, 1], repeat=4)))
    assert np.exp(machine.score_samples(states)) == approx(
        np.where(states, means, 1 - means).prod(1), abs=0.02
    )
    with pytest.warns(bmc.Note, match="from 0 to 255"):
        assert machine.transform(states * 255) == approx(machine.transform(states))
    with pytest.raises(ValueError, match="n_components"):
        BoltzmannMachine(0).fit(states)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning", "ignore::bmc.Note")
def test_a_wide_machine_samples_log_z_once(monkeypatch):
    machine = BoltzmannMachine(45, n_iter=0, random_state=0).fit(np.eye(45))
    machine.model_.params = np.r_[np.full(45 * 45, 0.02), np.full(90, -1.0)]
    on = np.arange(46)  # equal weights leave a sum over the number of hidden units that are on
    expected = logsumexp(np.log(comb(45, on)) - on + 45 * np.logaddexp(0, 0.02 * on - 1))
    log_z, error = machine.log_z()
    assert 0 < error < 0.05 and abs(log_z - expected) < 4 * error
    monkeypatch.setattr(bmc.Model, "infer", None)
    assert machine.score(np.zeros((1, 45))) == approx(45 * np.logaddexp(0, -1) - log_z)


def test_the_estimators_warn_when_they_do_not_converge():
    rows = noisy_prototypes(400)
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        BoltzmannClassifier(max_iter=1).fit(rows[:, 1:], rows[:, 0])
    with pytest.warns(ConvergenceWarning, match="in 4 iterations; raise n_iter"):
        BoltzmannMachine(2, n_iter=2, batch_size=300, learning_rate=1e-3).fit(rows)


def test_the_machine_says_that_n_iter_would_change_its_method(monkeypatch):
    fit = bmc.Model.fit
    monkeypatch.setattr(
        bmc.Model, "fit", lambda *given, **options: fit(*given, **options | {"iterations": 2})
    )
    with pytest.warns(
        ConvergenceWarning, match="^lbfgs .* model_.fit goes on .* n_iter .* persistent chains"
    ):
        BoltzmannMachine(2, random_state=0).fit(noisy_prototypes(400))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_the_machine_passes_scikit_learns_checks():
    from sklearn.utils.estimator_checks import check_estimator

    results = check_estimator(BoltzmannMachine(3, n_iter=5), on_fail=None)
    assert [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"] == []
