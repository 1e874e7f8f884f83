"""Ways to get a model."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from bmc import _native
from bmc._frames import is_frame, is_pandas_frame, named_columns
from bmc._options import SearchOptions, settings, spelled
from bmc._progress import OnProgress, watching
from bmc._tables import Data, column_settings, in_order, label_text, names_of, numbers, source
from bmc.errors import InputError, Note
from bmc.model import Model
from bmc.results import Search

if TYPE_CHECKING:
    from typing_extensions import Unpack

Units = Literal["bipolar", "binary"]


def _read(name: bytes, text: str | None, defines: Mapping[str, float] | None, **options: object) -> Model:
    how = [
        ("defines", f"{_native.spell(const)}={spelled(value)}") for const, value in (defines or {}).items()
    ] + settings(options)
    model = Model(_native.Network.read(name, None if text is None else text.encode(), how))
    model._is_max_cut = _native.is_max_cut(name, how)
    return model


def load(
    path: str | os.PathLike[str],
    defines: Mapping[str, float] | None = None,
    *,
    temperature: float | None = None,
    format: str | None = None,
    units: Units | None = None,
) -> Model:
    """Reads a .bm file, or another format by `format` or the extension. `defines` override consts."""
    return _read(os.fsencode(path), None, defines, temperature=temperature, format=format, units=units)


def parse(
    text: str,
    defines: Mapping[str, float] | None = None,
    *,
    temperature: float | None = None,
    format: str | None = None,
    units: Units | None = None,
) -> Model:
    """Reads a model from the text itself, with the arguments of `load`."""
    if not isinstance(text, str):
        raise TypeError(f"parse takes text, not {type(text).__name__}; load reads a file")
    return _read(b"model", text, defines, temperature=temperature, format=format, units=units)


def _from_terms(
    labels: Sequence[Any],
    edges: Iterable[tuple[int, int, Any]],
    biases: Iterable[tuple[int, Any]],
    units: Units,
    inputs: Iterable[Any] = (),
    hidden: Iterable[Any] = (),
    *,
    name: str = "model",
    offset: float = 0,
    string_labels: Sequence[str] = (),
    other_roles: Mapping[Any, str] | None = None,
) -> Model:
    """A value of None is left to training, but for an input's bias. Units not in `biases` have no field."""
    if units not in get_args(Units):
        raise InputError(f"units must be 'bipolar' or 'binary', not {units!r}")
    inputs, hidden = ([given] if isinstance(given, str) else list(given) for given in (inputs, hidden))
    if both := set(inputs) & set(hidden):
        raise InputError(f"{both.pop()!r} cannot be both an input and hidden")
    roles = dict(other_roles or {}) | dict.fromkeys(inputs, "input") | dict.fromkeys(hidden, "hidden")
    if unknown := roles.keys() - set(labels):
        raise InputError(f"there is no unit {unknown.pop()!r}")
    declared = [(label_text(label), roles.get(label, "output")) for label in labels]

    def checked(value: Any, what: str, *ends: int) -> float | None:
        if value is None or math.isfinite(value):
            return None if value is None else float(value)
        raise InputError(f"{what}{'--'.join(_native.spell(declared[end][0]) for end in ends)} is {value}")

    weights = [(a, b, checked(weight, "the weight of ", a, b)) for a, b, weight in edges]
    if loops := [a for a, b, _ in weights if a == b]:
        raise InputError(f"an edge cannot join '{declared[loops[0]][0]}' to itself")
    fields = [
        (unit, checked(bias, "the bias of ", unit))
        for unit, bias in biases
        if bias is not None or not declared[unit][1].endswith("input")
    ]
    checked(offset, "the offset")
    return Model(
        _native.Network.build(name, units == "binary", offset, declared, weights, fields, string_labels)
    )


def from_weights(
    weights: Any,
    biases: ArrayLike | None = None,
    *,
    names: Sequence[str] | None = None,
    units: Units = "bipolar",
    inputs: Iterable[str] = (),
    hidden: Iterable[str] = (),
) -> Model:
    """Makes a model from a symmetric or triangular matrix of weights, dense or SciPy sparse.

    An entry of 0 means no edge, and without `biases` there is no field. Units are named by `names`, by a
    frame's columns, or else x0, x1 and so on.
    """
    if is_frame(weights):
        header = names_of(named_columns(weights)[0])
        if is_pandas_frame(weights):
            weights = in_order(weights.T, lambda: header, "the rows of weights").T
        names = header if names is None else names
    matrix = weights.tocsr() if hasattr(weights, "tocsr") else numbers(weights, "weights")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"weights must be a square matrix, not of shape {matrix.shape}")
    size = matrix.shape[0]
    rows, columns = matrix.nonzero()
    values = numbers(matrix[rows, columns], "weights").ravel() if len(rows) else np.empty(0)
    entries = dict(zip(zip(rows.tolist(), columns.tolist(), strict=True), values.tolist(), strict=True))
    triangular = (rows < columns).all() or (rows > columns).all()
    for (a, b), weight in entries.items():
        if a == b:
            raise InputError(
                f"weights[{a}, {a}] is {weight}, but the diagonal must be 0; fields go in biases"
            )
        if not triangular and not math.isclose(weight, entries.get((b, a), 0), rel_tol=1e-12):
            raise InputError(
                f"weights must be symmetric or triangular, but [{a}, {b}] is {weight} and [{b}, {a}] is "
                f"{entries.get((b, a), 0)}"
            )
    labels = [f"x{index}" for index in range(size)] if names is None else list(names)
    fields = (
        None if biases is None else numbers(in_order(biases, lambda: names_of(labels), "biases"), "biases")
    )
    if len(labels) != size or (fields is not None and fields.shape != (size,)):
        raise InputError(f"names and biases need {size} entries each, one for each row of weights")
    edges = [(a, b, weight) for (a, b), weight in entries.items() if triangular or a < b]
    return _from_terms(
        labels, edges, () if fields is None else enumerate(fields.tolist()), units, inputs, hidden
    )


def _note_if_absent(name: str | None, default: str, attributes: Sequence[Mapping[Any, Any]], of: str) -> None:
    """A graph with no attributes at all is plainly one to be trained."""
    present = {key for found in attributes for key in found}
    if attributes and name not in present and (present or name != default):
        others = f"; they have {', '.join(sorted(map(repr, present)))}" if present else ""
        warnings.warn(
            f"no {of} has the attribute {name!r}, so every {default} is 0 until it is trained{others}",
            Note,
            stacklevel=3,
        )


def from_networkx(
    graph: Any,
    *,
    weight: str | None = "weight",
    bias: str | None = "bias",
    units: Units | None = None,
    inputs: Iterable[Any] = (),
    hidden: Iterable[Any] = (),
) -> Model:
    """Makes a model from an undirected graph. A missing attribute counts as 0, and is left to training.

    As in NetworkX, `weight=None` makes every weight 1. Units are bipolar unless `Model.to_networkx` made the
    graph, which then tells their coding and roles, the offset and the temperature.
    """
    if not hasattr(graph, "is_directed") or graph.is_directed() or graph.is_multigraph():
        raise TypeError(f"from_networkx takes an undirected networkx.Graph, not {type(graph).__name__}")
    index = {node: position for position, node in enumerate(graph)}
    if weight is not None:
        _note_if_absent(weight, "weight", [found for _, _, found in graph.edges(data=True)], "edge")
    if bias not in (None, "bias"):  # nodes often have other attributes, such as their places
        _note_if_absent(bias, "bias", [found for _, found in graph.nodes(data=True)], "node")
    edges = [
        (index[a], index[b], 1 if weight is None else found.get(weight))
        for a, b, found in graph.edges(data=True)
    ]
    model = _from_terms(
        list(graph),
        edges,
        enumerate(value for _, value in graph.nodes(data=bias)),
        graph.graph.get("bmc_units", "bipolar") if units is None else units,
        inputs,
        hidden,
        offset=graph.graph.get("bmc_offset", 0),
        other_roles=dict(graph.nodes(data="role", default="output")) if "bmc_units" in graph.graph else None,
    )
    if "bmc_temperature" in graph.graph:
        model.temperature = graph.graph["bmc_temperature"]
    return model


def from_dimod(bqm: Any) -> Model:
    """Makes a model with the energies of a BinaryQuadraticModel, and its variables in the same order."""
    if not hasattr(bqm, "to_numpy_vectors"):
        raise TypeError(f"from_dimod takes a dimod.BinaryQuadraticModel, not {type(bqm).__name__}")
    linear, (heads, tails, quadratic), offset = bqm.to_numpy_vectors(list(bqm.variables))
    # dimod's energy is +sum, so signs turn.
    edges = zip(heads.tolist(), tails.tolist(), (-quadratic.astype(float)).tolist(), strict=True)
    return _from_terms(
        list(bqm.variables),
        [edge for edge in edges if edge[2] != 0],
        [(unit, -bias) for unit, bias in enumerate(linear.astype(float).tolist()) if bias != 0],
        "binary" if bqm.vartype.name == "BINARY" else "bipolar",
        name="bqm",
        offset=float(offset),
        string_labels=[
            label_text(label)
            for label in bqm.variables
            if not isinstance(label, int | float | np.number | tuple)
        ],
    )


def search(
    data: Data,
    *,
    inputs: str | Sequence[str] = (),
    outputs: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    weights: str | ArrayLike | None = None,
    validation: Data | None = None,
    progress: OnProgress = False,
    **options: Unpack[SearchOptions],
) -> Model:
    """Finds an architecture for a table, and trains it.

    After Ctrl-C, the KeyboardInterrupt's `model` is the best so far.
    """
    how = settings(options, SearchOptions) + column_settings(
        weights, ignore=ignore, inputs=inputs, outputs=outputs
    )
    held_out = None if validation is None else source(validation, "validation", options=options)
    table = source(data, "data", (), weights, options)
    with watching(progress) as watcher:
        found, report, interruption = _native.search(table, held_out, how, watcher)
    model = Model(found)
    model._report = model.search = Search(**report)
    if interruption is not None:
        interruption.model = model  # type: ignore[attr-defined]
        raise interruption
    for warning in model.search.warnings:
        warnings.warn(warning, Note, stacklevel=2)
    return model
