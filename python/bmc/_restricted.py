"""Restricted Boltzmann machines, in which the units of each layer are independent given the other's."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bmc.results import Array

MOST_SUMMED_CELLS = 10
CHAINS = 8
_BLOCK = 2**20  # numbers that are worked on at once


def logistic(fields: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(0.5 * fields)


class Restricted(NamedTuple):
    """Its units are 0 or 1, and its temperature is 1."""

    weights: NDArray[np.floating[Any]]
    """From each visible unit to each hidden one."""
    visible_biases: NDArray[np.floating[Any]]
    hidden_biases: NDArray[np.floating[Any]]

    def hidden_given(self, visible: Any) -> Any:
        """The probability that each hidden unit is on, in the type of `visible`, which may be sparse."""
        kind = visible.dtype
        return logistic(visible @ self.weights.astype(kind, copy=False) + self.hidden_biases.astype(kind))

    def visible_given(self, hidden: Any) -> Any:
        kind = hidden.dtype
        return logistic(hidden @ self.weights.T.astype(kind, copy=False) + self.visible_biases.astype(kind))

    def log_weight(self, visible: Any) -> Any:
        """ln(Z p) of each row, with the hidden units summed out."""
        fields = visible @ self.weights + self.hidden_biases
        return visible @ self.visible_biases + np.logaddexp(0, fields).sum(-1)

    def summing_missing(self, visible: Array, count: int) -> Array:
        """As `hidden_given`, for rows that each have `count` NaNs. It lists all the ways to fill them."""
        fillings = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(float)
        parts = []
        for rows in _blocks(visible, len(fillings) * len(self.hidden_biases)):
            columns = np.isnan(rows).nonzero()[1].reshape(len(rows), count)
            known = np.nan_to_num(rows) @ self.weights + self.hidden_biases
            fields = known[:, None] + fillings @ self.weights[columns]
            on = logistic(fields)
            # ln(1 + e^x) = max(x, 0) - ln of the likelier state's probability, which needs no second exp.
            log_weights = (fields.clip(0) - np.log(0.5 + abs(on - 0.5))).sum(-1)
            log_weights += self.visible_biases[columns] @ fillings.T
            shares = np.exp(log_weights - log_weights.max(1, keepdims=True))
            parts.append(np.einsum("rf,rfh->rh", shares / shares.sum(1, keepdims=True), on))
        return np.concatenate(parts)

    def sampling_missing(
        self, visible: Array, samples: int, random: np.random.Generator
    ) -> tuple[Array, float]:
        """The same by block Gibbs sampling, with the largest standard error among independent chains."""
        sweeps = -(-samples // CHAINS)
        single = Restricted(*(part.astype(np.float32) for part in self))

        def drawn(probabilities: Any) -> Any:
            return np.less(random.random(probabilities.shape, np.float32), probabilities).astype(np.float32)

        parts, error = [], 0.0
        for rows in _blocks(visible, CHAINS * sum(self.weights.shape) * 8):
            missing = np.isnan(rows).repeat(CHAINS, 0)
            state = np.nan_to_num(rows).astype(np.float32).repeat(CHAINS, 0)
            # The chains start from all off to all on, so that they disagree if they cannot mix.
            starts = np.tile(np.linspace(0, 1, CHAINS), len(rows))[:, None]
            state[missing] = drawn(np.broadcast_to(starts, state.shape)[missing])
            total = np.zeros((len(state), len(self.hidden_biases)))
            for sweep in range(-(sweeps // 2), sweeps):
                on = single.hidden_given(state)
                total += on if sweep >= 0 else 0
                state[missing] = drawn(single.visible_given(drawn(on))[missing])
            means = total.reshape(len(rows), CHAINS, -1) / sweeps
            parts.append(means.mean(1))
            error = max(error, means.std(1, ddof=1).max() / CHAINS**0.5)
        return np.concatenate(parts), error


def _blocks(rows: Array, numbers_in_row: int) -> list[Array]:
    size = max(1, _BLOCK // numbers_in_row)
    return [rows[first : first + size] for first in range(0, len(rows), size)]
