"""The methods of `Model` that show its values in other forms."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from pathlib import Path
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bmc import _native
from bmc._frames import pandas_frame
from bmc.errors import InputError, UsageError
from bmc.results import Array

if TYPE_CHECKING:
    from bmc.model import Model

_ERRORS_IN_INTERVAL = NormalDist().inv_cdf(0.975)


def pairwise(model: Model) -> tuple[NDArray[np.intp], NDArray[np.intp], Array, Array, float]:
    """Each edge's two units and weight, each unit's bias, and the offset. NaN is a 0 left to training."""
    if not _native.is_ising(model._network):
        raise InputError(
            f"'{model.name}' has many-state units, terms or forbidden states, which pairs of units cannot "
            "hold; param_frame() lists its parameters"
        )
    edges, fields, offset = _native.weights(model._network)
    return edges[0::3].astype(np.intp), edges[1::3].astype(np.intp), edges[2::3], fields, offset


def weight_matrix(model: Model, *, as_frame: bool = False, sparse: bool = False) -> Any:
    """The symmetric matrix of the weights between `unit_names`: an array, a pandas frame or a SciPy array."""
    if as_frame and sparse:
        raise UsageError("as_frame= cannot go with sparse=")
    first, second, weights, _, _ = pairwise(model)
    weights, shape = np.nan_to_num(weights), (len(model.unit_names),) * 2
    if sparse:
        from scipy.sparse import csr_array  # type: ignore[import-untyped]

        upper = csr_array((weights, (first, second)), shape)
        return upper + upper.T
    matrix = np.zeros(shape)
    matrix[first, second] = matrix[second, first] = weights
    return pandas_frame(matrix, model.unit_names, list(model.unit_names)) if as_frame else matrix


def biases(model: Model, *, as_frame: bool = False) -> Any:
    """The bias of each of `unit_names`, as an array or a pandas series."""
    fields = np.nan_to_num(pairwise(model)[3])
    return pandas_frame(fields[:, None], ["bias"], list(model.unit_names))["bias"] if as_frame else fields


def to_networkx(model: Model) -> Any:
    """A graph that `from_networkx` reads back. Edges have a `weight`, and nodes a `bias` and a `role`.

    Edges of weight 0 are left out, and a value that is left to training has no attribute.
    """
    import networkx  # type: ignore[import-untyped]

    first, second, weights, fields, offset = pairwise(model)
    names = model.unit_names
    graph = networkx.Graph(
        name=model.name,
        bmc_units="bipolar" if model.off_value else "binary",
        bmc_temperature=model.temperature,
        bmc_offset=offset,
    )
    for name, role, bias in zip(names, model._network.roles(), fields.tolist(), strict=True):
        has_none = math.isnan(bias) or (bias == 0 and role.endswith("input"))
        graph.add_node(name, role=role, **({} if has_none else {"bias": bias}))
    graph.add_edges_from(
        (names[a], names[b], {} if math.isnan(weight) else {"weight": weight})
        for a, b, weight in zip(first.tolist(), second.tolist(), weights.tolist(), strict=True)
        if weight != 0
    )
    return graph


def param_columns(model: Model, names: Sequence[str], values: Array) -> dict[str, Array]:
    """The columns of `param_frame` for some parameters."""

    def column(by_name: Any) -> Array:
        return np.array([by_name.get(name) for name in names] if by_name else [None] * len(names), np.float64)

    errors = column(model._report and model._report.standard_errors)
    columns = {"value": values, "standard_error": errors}
    if bootstrap := model._report and model._report.bootstrap:
        return columns | {key: column(bootstrap[key]) for key in ("lower", "upper", "kept")}
    reach = _ERRORS_IN_INTERVAL * errors
    return columns | {"lower": values - reach, "upper": values + reach}


def param_frame(model: Model) -> Any:
    """A pandas frame of each parameter's `value`, `standard_error` and 95% interval, `lower` to `upper`.

    What the last `fit` or `search` did not work out is NaN. After a bootstrap the intervals are its own,
    `kept` is the share of resamples that kept the parameter, and edges that only some resamples kept follow.
    """
    import pandas

    bootstrap = model._report and model._report.bootstrap
    own = set(model.param_names)
    others = (
        [name for name, share in bootstrap["kept"].items() if share and name not in own] if bootstrap else []
    )
    names = [*model.param_names, *others]
    values = np.concatenate([model.params, np.zeros(len(others))])
    return pandas.DataFrame(param_columns(model, names, values), pandas.Index(names, name="parameter"))


def plot(model: Model, path: str | os.PathLike[str]) -> None:
    """Draws the network as an SVG file, as `bmc explain --plot` does."""
    if Path(path).suffix.lower() not in ("", ".svg"):
        raise UsageError(f"plot draws SVG, so '{os.fspath(path)}' should end in .svg")
    _native.plot(model._network, os.fsencode(path))
