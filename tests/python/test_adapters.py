"""Each adapter against the real library."""

import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import bmc
from conftest import run


def test_dimod_draws_and_ground_states():
    import dimod
    import dimod.testing

    from bmc.dimod import BoltzmannSampler, GroundStateSolver

    dimod.testing.assert_sampler_api(BoltzmannSampler())
    for vartype in ("SPIN", "BINARY"):
        bqm = dimod.generators.gnp_random_bqm(["b", 3, (0, "a"), "a", 0], 0.8, vartype, random_state=1)
        exact = dimod.ExactSolver().sample(bqm)
        masses = np.exp(-0.7 * exact.record.energy)
        assert bmc.from_dimod(bqm).infer().log_z == approx(np.log(np.exp(-exact.record.energy).sum()))
        drawn = BoltzmannSampler().sample(bqm, num_reads=20000, beta=0.7, seed=1)
        assert drawn.record.energy.mean() == approx(masses @ exact.record.energy / masses.sum(), abs=0.04)
        assert GroundStateSolver().sample(bqm).first.energy == approx(exact.first.energy)
    assert len(BoltzmannSampler().sample_ising({}, {}, num_reads=2).variables) == 0


def test_the_classifier_is_logistic_regression_for_one_label():
    from sklearn.datasets import make_classification, make_multilabel_classification
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score

    from bmc.sklearn import BoltzmannClassifier

    features, labels = make_classification(300, 5, n_redundant=0, flip_y=0.2, random_state=0)
    labels = np.array(["ham", "spam"])[labels]
    ours = BoltzmannClassifier(l2=0).fit(features, labels)
    theirs = LogisticRegression(C=np.inf, tol=1e-10).fit(features, labels)
    assert ours.predict_proba(features) == approx(theirs.predict_proba(features), abs=1e-6)
    assert list(ours.predict(features)) == list(theirs.predict(features))
    features, labels = make_multilabel_classification(300, n_classes=3, random_state=0)
    shifted = BoltzmannClassifier().fit(features, labels + 1).predict(features)
    assert (shifted - 1 == BoltzmannClassifier().fit(features, labels).predict(features)).all()
    commonest = np.unique(labels, axis=0, return_counts=True)[1].max() / len(labels)
    assert cross_val_score(BoltzmannClassifier(), features, labels, cv=2).min() > 1.5 * commonest


def test_the_classifier_is_multinomial_regression_for_more_classes():
    from sklearn.linear_model import LogisticRegression

    from bmc.sklearn import BoltzmannClassifier

    random = np.random.default_rng(0)
    features = random.normal(size=(200, 3))
    features = (features - features.mean(0)) / features.std(0)
    scores = features @ random.normal(size=(3, 4)) + random.gumbel(size=(200, 4))
    labels = np.array(["d", "a", "c", "b"])[scores.argmax(1)]
    ours = BoltzmannClassifier().fit(features, labels)
    theirs = LogisticRegression(tol=1e-10).fit(features, labels)
    assert ours.predict_proba(features) == approx(theirs.predict_proba(features), abs=1e-6)
    assert list(ours.predict(features)) == list(theirs.predict(features))


def test_the_default_penalty_fades_with_the_rows():
    from sklearn.linear_model import LogisticRegression

    from bmc.sklearn import BoltzmannClassifier

    random = np.random.default_rng(0)
    features = random.normal(size=(20000, 3))
    labels = features @ [3, -2, 1] > random.logistic(size=20000)
    theirs = LogisticRegression(tol=1e-10).fit(features, labels)
    assert BoltzmannClassifier().fit(features, labels).model_.params[:3] == approx(theirs.coef_[0], abs=1e-3)
    few, counts = slice(50), random.integers(1, 9, size=50)
    weighted = BoltzmannClassifier().fit(features[few], labels[few], counts)
    repeated = BoltzmannClassifier().fit(features[few].repeat(counts, 0), labels[few].repeat(counts))
    assert weighted.model_.params == approx(repeated.model_.params, abs=1e-6)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_the_classifier_passes_scikit_learns_checks():
    from sklearn.utils.estimator_checks import check_estimator

    from bmc.sklearn import BoltzmannClassifier

    results = check_estimator(BoltzmannClassifier(), on_fail=None)
    assert [
        (result["check_name"], result["exception"]) for result in results if result["status"] == "failed"
    ] == []


@pytest.mark.parametrize("objective", ["conditional", "joint"])
@pytest.mark.parametrize("shape", [(), (4,)])
def test_the_jax_layer_has_the_derivatives_of_enumeration(objective, shape):
    import jax
    import jax.numpy as jnp

    import bmc.jax

    model = bmc.parse(f"objective {objective}; input x; output a, b; x -- a; a -- b; bias x = 0 fixed")
    inputs, outputs = np.array([[1.0], [-1], [1], [1]]), np.array([[1.0, 1], [1, -1], [-1, -1], [-1, 1]])
    cotangent = np.array([1, -2, 0.5, 3])

    def enumerated(params, inputs):
        def exponent(x, a, b):
            return params[..., 0] * x * a + params[..., 1] * a * b + params[..., 2] * a + params[..., 3] * b

        free = [inputs[:, 0]] if objective == "conditional" else [1, -1]
        log_z = jax.nn.logsumexp(
            jnp.array([exponent(x, a, b) for x in free for a in (1, -1) for b in (1, -1)]), 0
        )
        return cotangent @ (log_z - exponent(inputs[:, 0], *outputs.T))

    def layer(params, inputs):
        return cotangent @ bmc.jax.loss(model, params, inputs, outputs)

    params = np.random.default_rng(0).normal(size=(*shape, 4))
    ours, theirs = (jax.jit(jax.value_and_grad(f, (0, 1)))(params, inputs) for f in (layer, enumerated))
    for mine, expected in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        assert np.asarray(mine) == approx(np.asarray(expected), abs=1e-5)
    frame = pd.DataFrame(outputs[:, ::-1], columns=["b", "a"])
    assert float(cotangent @ bmc.jax.loss(model, params, inputs, frame)) == approx(float(theirs[0]), abs=1e-5)
    mapped = jax.vmap(lambda own: bmc.jax.log_z(model, own, inputs))(np.ones((3, 4)))
    assert np.asarray(mapped[2]) == approx(model.log_z(np.ones(4), inputs).values, abs=1e-5)


USES = {
    "bmc": "import bmc; assert abs(bmc.parse('output a').log_z().total - 0.693147) < 1e-6",
    "numba": "import numba; assert numba.njit(lambda x: x + 1)(1) == 2",
    "jax": "import jax; assert jax.jit(lambda x: x + 1)(1) == 2",
}


@pytest.mark.slow
@pytest.mark.parametrize("order", ["bmc numba jax bmc", "numba jax bmc numba jax", "jax bmc numba"])
def test_three_copies_of_llvm_get_along(order, monkeypatch):
    monkeypatch.setenv("BMC_NO_CACHE", "1")
    assert run(sys.executable, "-c", "\n".join([*map(USES.get, order.split()), "print('done')"])) == "done\n"
