"""A scikit-learn classifier for one label, or several binary ones, which it models jointly and exactly."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from bmc.errors import InputError, Note
from bmc.making import parse

__all__ = ["BoltzmannClassifier"]

_MOST_LABELS_IN_A_CLIQUE = 8


def _merged(rows: Any, sample_weight: Any) -> tuple[Any, Any]:
    """The distinct rows in order, with their weights, so that no order or repeating of rows changes a fit."""
    weights = np.ones(len(rows)) if sample_weight is None else np.asarray(sample_weight, np.float64)
    if weights.shape != (len(rows),):
        raise InputError(f"sample_weight must have shape ({len(rows)},), not {weights.shape}")
    if not np.isfinite(weights).all() or weights.min() < 0 or weights.max() == 0:
        raise InputError("sample weights must be finite, not negative, and not all zero")
    distinct, places = np.unique(rows[weights > 0], axis=0, return_inverse=True)
    return distinct, np.bincount(places.ravel(), weights[weights > 0])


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
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Note)  # they name units that the caller never sees
            self.model_ = parse(self._network(states.shape[1])).fit(
                rows,
                weights=weights,
                engine="exact",
                l1=self.l1,
                l2=1 / weights.sum() if self.l2 is None else self.l2,
                restarts=self.restarts,
                iterations=self.max_iter,
                seed=check_random_state(self.random_state).randint(2**31),
            )
        self.n_iter_ = self.model_.training and self.model_.training.iterations
        return self

    def _features(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float64)

    def predict_proba(self, X: Any) -> Any:
        """The chance of each class, or with several labels of each label."""
        features = self._features(X)
        on = self.model_.predict(features)
        return on if self._multilabel or len(self._states) > 2 else np.hstack([1 - on, on])

    def predict(self, X: Any) -> Any:
        """With several labels, their likeliest joint state."""
        check_is_fitted(self)
        if not self._multilabel:
            return self._states[self.predict_proba(X).argmax(axis=1)]
        return self._states[self.model_.predict(self._features(X), map=True).astype(int)]
