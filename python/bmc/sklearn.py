"""Estimators for scikit-learn: a classifier, and a restricted Boltzmann machine."""

import warnings
import zlib
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from bmc._restricted import Restricted
from bmc.errors import InputError, NoAnswer, Note
from bmc.making import parse
from bmc.model import Model
from bmc.results import Array, Inference

__all__ = ["BoltzmannClassifier", "BoltzmannMachine"]

_MOST_LABELS_IN_A_CLIQUE = 8
_MOST_DRAWS = 16  # of binary rows from one row of probabilities
_MOST_DRAWN_CELLS = 2**24
_FEW_CHAINS = 1024
_BATCH_SIZE = 100  # where epochs must be counted and the caller names none


def _merged(rows: Any, sample_weight: Any) -> tuple[Any, Any]:
    """The distinct rows in order, with their weights, so that no order or repeating of rows changes a fit."""
    weights = np.ones(len(rows)) if sample_weight is None else np.asarray(sample_weight, np.float64)
    if weights.shape != (len(rows),):
        raise InputError(f"sample_weight must have shape ({len(rows)},), not {weights.shape}")
    if not np.isfinite(weights).all() or weights.min() < 0 or weights.max() == 0:
        raise InputError("sample weights must be finite, not negative, and not all zero")
    distinct, places = np.unique(rows[weights > 0], axis=0, return_inverse=True)
    return distinct, np.bincount(places.ravel(), weights[weights > 0])


def _fit(model: Model, rows: Any, remedy: str, **options: Any) -> int:
    """Returns the number of iterations. `remedy` tells the caller how to get more."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Note)  # they name units that the caller never sees
        training = model.fit(rows, **options).training
    assert training is not None
    if not training.converged:
        warnings.warn(
            f"{training.method} did not converge in {training.iterations} iterations; "
            + (remedy if training.stop_reason == "iterations" else "it stalled"),
            ConvergenceWarning,
            stacklevel=3,
        )
    return training.iterations


class BoltzmannClassifier(ClassifierMixin, BaseEstimator):
    """A conditional Boltzmann machine. With one label and no hidden units it is logistic regression.

    A label of more than two classes is one unit with that many states, which gives multinomial regression.

    Every feature joins every label and hidden unit, and every hidden unit every label. Up to eight labels all
    join each other, and more form a chain. `edges` replaces all that with statements of the .bm language
    about the arrays `x`, `y` and `h`. The trained `bmc.Model` is `model_`.

    `l1` and `l2` are added to the mean loss, as in `Model.fit`. By default `l2` is 1 / the rows' total
    weight, which is the strength of `LogisticRegression`'s C = 1 on standardised features.
    """

    def __init__(
        self,
        hidden: int = 0,
        edges: str | None = None,
        l1: float = 0.0,
        l2: float | None = None,
        restarts: int = 1,
        max_iter: int = 2000,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.edges = edges
        self.l1 = l1
        self.l2 = l2
        self.restarts = restarts
        self.max_iter = max_iter
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _network(self, labels: int) -> str:
        among_labels = (
            "y -- y" if labels <= _MOST_LABELS_IN_A_CLIQUE else f"for i in 1..{labels} {{ y[i - 1] -- y[i] }}"
        )
        edges, outputs = f"x -- {{y, h}}; y -- h; {among_labels}", f"y[{labels}]"
        if (states := len(self._states)) > 2:
            # The first class has weights too, so that a penalty treats all classes alike.
            edges = f"x -- h; for k in 0..{states} {{ {{x, h}} -- y[0]:k }}"
            outputs += f" of {states}"
        units = f"input real x[{self.n_features_in_}]; output {outputs}; hidden h[{self.hidden}]"
        return f"units binary; {units}\n{edges if self.edges is None else self.edges}"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "BoltzmannClassifier":
        """Trains on exact gradients. `y` is one label, or a matrix of several binary labels."""
        X, y = validate_data(self, X, y, multi_output=True, dtype=np.float64)
        y = y.toarray() if hasattr(y, "toarray") else y
        check_classification_targets(y)
        kind = type_of_target(y)
        if kind not in ("binary", "multiclass", "multilabel-indicator"):
            raise ValueError(f"y must be one label, or several binary ones, but it is {kind}.")
        self._multilabel = kind == "multilabel-indicator"
        y = y if self._multilabel else column_or_1d(y, warn=True)
        if self._multilabel:
            self.classes_, self._states = np.arange(y.shape[1]), np.unique(y)
            if len(self._states) < 2:
                raise ValueError("y holds only one value.")
        else:
            self.classes_ = self._states = np.unique(y)
            if len(self.classes_) < 2:
                raise ValueError("y holds only one class.")
        states = np.searchsorted(self._states, y).reshape(len(y), -1)
        rows, weights = _merged(np.hstack([X, states]), sample_weight)
        self.model_ = parse(self._network(states.shape[1]))
        self.n_iter_ = _fit(
            self.model_,
            rows,
            "raise max_iter",
            weights=weights,
            engine="exact",
            l1=self.l1,
            l2=1 / weights.sum() if self.l2 is None else self.l2,
            restarts=self.restarts,
            iterations=self.max_iter,
            seed=check_random_state(self.random_state).randint(2**31),
        )
        return self

    def _features(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float64)

    def predict_proba(self, X: Any) -> Any:
        """The probability of each class or, with several labels, that each label is on."""
        features = self._features(X)
        on = self.model_.predict(features)
        return on if self._multilabel or len(self._states) > 2 else np.hstack([1 - on, on])

    def predict(self, X: Any) -> Any:
        """The likeliest class or, with several labels, their likeliest joint state."""
        check_is_fitted(self)
        if not self._multilabel:
            return self._states[self.predict_proba(X).argmax(axis=1)]
        return self._states[self.model_.predict(self._features(X), map=True).astype(int)]


def _binary_rows(X: Any, random: Any) -> Any:
    """Rows of 0 and 1 that are drawn from probabilities, several for each where memory allows."""
    X = X.toarray() if hasattr(X, "toarray") else X
    if ((X == 0) | (X == 1)).all():
        return X
    draws = min(_MOST_DRAWS, max(1, _MOST_DRAWN_CELLS // X.size))
    # Evenly spaced thresholds keep each cell's mean to within 1 / draws. Each cell takes them in an order of
    # its own, so that cells are independent.
    generator = np.random.default_rng(random.randint(2**31))
    order = generator.permuted(np.broadcast_to(np.arange(draws, dtype=np.uint8), (*X.shape, draws)), axis=2)
    on = order < (X * draws - generator.random(X.shape, np.float32))[..., None]
    return on.transpose(2, 0, 1).reshape(-1, X.shape[1])


def _inference(model: Model, seed: int) -> Inference:
    """Few chains give log Z well enough for a likelihood. The default number is for when they disagree."""
    if model.check().queries["engine"] == "gibbs":
        with suppress(NoAnswer):
            return model.infer(seed=seed, samples=_FEW_CHAINS)
    return model.infer(seed=seed)


class BoltzmannMachine(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A restricted Boltzmann machine of 0/1 units, in place of `sklearn.neural_network.BernoulliRBM`.

    A value between 0 and 1 is the probability that its feature is on, and others are clipped with a warning.
    `n_iter` counts epochs, a `learning_rate` of 0.1 gives bmc's usual step, and None leaves a choice to bmc.
    The trained `bmc.Model` is `model_`, with the arrays of units `h` and `v`.
    """

    def __init__(
        self,
        n_components: int = 256,
        *,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        n_iter: int | None = None,
        verbose: int = 0,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.n_iter = n_iter
        self.verbose = verbose
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _probabilities(self, X: Any, reset: bool = False) -> Any:
        if not reset:
            check_is_fitted(self)
        X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32])
        if X.min() < 0 or X.max() > 1:
            warnings.warn(
                f"X runs from {X.min():g} to {X.max():g}, so it is clipped to 0 and 1; scale or binarise it",
                Note,
                stacklevel=3,
            )
            return X.maximum(0).minimum(1) if hasattr(X, "toarray") else X.clip(0, 1)
        return X

    def fit(self, X: Any, y: Any = None) -> "BoltzmannMachine":
        """Trains a new machine on the rows of `X`, and ignores `y`."""
        for name, least in ("n_components", 1), ("batch_size", 1), ("n_iter", 0):
            value = getattr(self, name)
            if value is not None or name == "n_components":
                check_scalar(value, name, Integral, min_val=least)
        if self.learning_rate is not None:
            check_scalar(self.learning_rate, "learning_rate", Real, min_val=0, include_boundaries="neither")
        X = self._probabilities(X, reset=True)
        self.random_state_ = check_random_state(self.random_state)
        self._seed = self.random_state_.randint(2**31)
        rows = _binary_rows(X, self.random_state_)
        batch_size = self.batch_size or (None if self.n_iter is None else _BATCH_SIZE)
        model = parse(f"units binary; hidden h[{self.n_components}]; output v[{X.shape[1]}]; h -- v")
        by_batches = batch_size is not None or self.learning_rate is not None
        _fit(
            model,
            rows,
            "model_.fit goes on from these weights, and n_iter asks for so many epochs of persistent chains"
            if self.n_iter is None
            else "raise n_iter",
            method="persistent" if by_batches else None,
            batch_size=batch_size,
            iterations=self.n_iter and self.n_iter * -(-X.shape[0] // (batch_size or 1)),
            step=self.learning_rate and self.learning_rate * min(1, 80 / len(model.unit_names)),
            seed=self._seed,
            progress=bool(self.verbose),
        )
        self.model_, self._n_features_out = model, self.n_components
        self._log_z: dict[int, tuple[float, float]] = {}  # by a checksum of the parameters
        return self

    @property
    def components_(self) -> Array:
        """The weights, with a row for each hidden unit. Like the intercepts, they are read-only."""
        return self.model_.params[: -sum(self._shape)].reshape(self._shape)

    @property
    def intercept_hidden_(self) -> Array:
        """The biases of the hidden units."""
        return self.model_.params[-sum(self._shape) : -self._shape[1]]

    @property
    def intercept_visible_(self) -> Array:
        """The biases of the visible units."""
        return self.model_.params[-self._shape[1] :]

    @property
    def _shape(self) -> tuple[int, int]:
        return self._n_features_out, self.n_features_in_

    def _machine(self) -> Restricted:
        return Restricted(self.components_.T, self.intercept_visible_, self.intercept_hidden_)

    def transform(self, X: Any) -> Any:
        """The probability that each hidden unit is on."""
        X = self._probabilities(X)
        return self._machine().hidden_given(X)

    def gibbs(self, v: Any) -> Any:
        """The visible units after one step of block Gibbs sampling from `v`."""
        if np.ndim(v) == 1:
            return self.gibbs(np.asarray(v)[None])[0]
        v = self._probabilities(v)
        on = self._machine().hidden_given(v)
        on = self._machine().visible_given((self.random_state_.uniform(size=on.shape) < on).astype(v.dtype))
        return self.random_state_.uniform(size=on.shape) < on

    def log_z(self) -> tuple[float, float]:
        """The logarithm of the partition sum and its standard error, which is 0 if it is exact."""
        check_is_fitted(self)
        if (key := zlib.crc32(self.model_.params.data)) not in self._log_z:
            found = _inference(self.model_, self._seed)
            self._log_z.clear()
            self._log_z[key] = found.log_z, found.stderr.log_z if found.stderr else 0.0
        return self._log_z[key]

    def score_samples(self, X: Any) -> Any:
        """The log-likelihood of each row. For a row of probabilities it is a lower bound on the mean."""
        X = self._probabilities(X)
        return self._machine().log_weight(X) - self.log_z()[0]

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood."""
        return float(self.score_samples(X).mean())
