"""The probabilities of a model's hidden units, given each row of a table."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bmc import _native
from bmc._frames import frame_like
from bmc._options import CommonOptions, DataOptions, Settings, settings
from bmc._restricted import MOST_SUMMED_CELLS, Restricted
from bmc._tables import Data, numbers
from bmc._views import pairwise
from bmc.errors import InputError, Note
from bmc.results import Array

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from bmc.model import Model

_DEFAULT_SAMPLES = 1024


def _as_restricted(model: Model, hidden: NDArray[np.bool_], temperature: float) -> Restricted | None:
    """The same machine in 0/1 units, if it is an RBM and dense enough to be worth a matrix."""
    if not _native.is_ising(model._network) or 0 in model.state_counts:
        return None
    first, second, weights, biases, _ = pairwise(model)
    shape = int((~hidden).sum()), int(hidden.sum())
    if (hidden[first] == hidden[second]).any() or shape[0] * shape[1] > 50 * len(weights) + 10_000:
        return None
    place = np.where(hidden, hidden.cumsum(), (~hidden).cumsum()) - 1
    rows, columns = np.where(hidden[first], [second, first], [first, second])
    matrix = np.zeros(shape)
    matrix[place[rows], place[columns]] = np.nan_to_num(weights)
    # A unit's value is off + span times its 0/1 state.
    biases, off, span = np.nan_to_num(biases), model.off_value, 1 - model.off_value
    return Restricted(
        matrix * (span**2 / temperature),
        (biases[~hidden] + off * matrix.sum(1)) * (span / temperature),
        (biases[hidden] + off * matrix.sum(0)) * (span / temperature),
    )


def _by_engine(
    model: Model, hidden: NDArray[np.bool_], visible: Array, clamped: NDArray[np.bool_], how: Settings
) -> Array:
    """Predicts the hidden units as outputs. The plan counts on the `clamped` visible units being known."""
    states = np.full((len(visible), len(hidden)), np.nan)
    states[:, ~hidden] = visible
    inputs = np.zeros_like(hidden)
    inputs[~hidden] = clamped
    table = _native.Source.from_matrix(
        "data", numbers(np.hstack([states[:, inputs], states[:, ~inputs]]), "data")
    )
    network = _native.given(model._network, inputs.tolist())
    values = _native.predict(network, model._kept, table, [*how, ("impute", "1")]).reshape(len(visible), -1)
    counts = np.array(model.state_counts)[~inputs]
    return values[:, hidden[~inputs].repeat(np.where(counts == 2, 1, counts))]


def _column_names(model: Model) -> list[str]:
    counts, labels = dict(zip(model.unit_names, model.state_counts, strict=True)), model.state_labels
    return [
        name
        for unit in model.hidden_names
        for name in (
            [unit]
            if counts[unit] == 2
            else [f"{unit}:{state}" for state in labels.get(unit, range(counts[unit]))]
        )
    ]


def hidden_probabilities(model: Model, data: Data, **options: Unpack[DataOptions]) -> Any:
    """The probability that each of `hidden_names` is on, given each row's known cells.

    A unit with more states has a column for each. The result is a frame for a frame, and else an array.
    """
    how = settings(options, DataOptions)
    if not model.hidden_names:
        raise InputError(f"'{model.name}' has no hidden units")
    roles = np.array(model._network.roles())
    hidden = roles == "hidden"
    table = model._source(data, "data", model._visible, None, options)
    inputs, outputs, _ = model._batch.cells(table, True, False, how)
    visible = np.empty((len(outputs), (~hidden).sum()))  # in the order of the units
    visible[:, roles[~hidden] != "output"], visible[:, roles[~hidden] == "output"] = inputs, outputs
    how = [(name, value) for name, value in how if name in CommonOptions.__optional_keys__]

    names = _column_names(model)
    result = np.empty((len(visible), len(names)))
    missing = np.isnan(visible)
    counts = missing.sum(1)
    left = np.ones(len(visible), bool)
    engine = options.get("engine") or "auto"
    temperature = options.get("temperature") or model.temperature
    machine = _as_restricted(model, hidden, temperature) if engine in ("auto", "exact") else None
    if machine is not None:
        left = counts > MOST_SUMMED_CELLS
        for count in np.unique(counts[~left]).tolist():
            rows = visible[counts == count].clip(0)
            result[counts == count] = (
                machine.summing_missing(rows, count) if count else machine.hidden_given(rows)
            )
    if not left.any():
        return frame_like(data, result, names)

    # One plan serves all rows if it is exact. Otherwise a plan for each pattern of missing cells may be.
    clamped = missing[left].sum(0) == 0
    inputs_of_plan = np.zeros_like(hidden)
    inputs_of_plan[~hidden] = clamped
    if _native.check(_native.given(model._network, inputs_of_plan.tolist()), how)["engine"] != "gibbs":
        result[left] = _by_engine(model, hidden, visible[left], clamped, how)
    elif machine is not None and engine == "auto":
        random = np.random.default_rng(_native.read_seed(how))
        samples = options.get("samples") or _DEFAULT_SAMPLES
        result[left], error = machine.sampling_missing(visible[left].clip(0), samples, random)
        warnings.warn(
            f"the rows that miss more than {MOST_SUMMED_CELLS} cells were sampled, and the largest standard "
            f"error of their estimates is {error:.2g}",
            Note,
            stacklevel=2,
        )
    else:
        patterns, places = np.unique(missing[left], axis=0, return_inverse=True)
        for index, pattern in enumerate(patterns):
            members = np.flatnonzero(left)[places.ravel() == index]
            result[members] = _by_engine(model, hidden, visible[members], ~pattern, how)
    return frame_like(data, result, names)
