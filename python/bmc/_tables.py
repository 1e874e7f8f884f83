"""Hands files, frames and arrays to the compiler's table reader."""

import json
import os
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bmc._frames import Labelled, aligned, cells_of, in_one_order, named_columns
from bmc._frames import is_frame as is_frame
from bmc._frames import is_series as is_series
from bmc._labels import Labels
from bmc._native import Source
from bmc._options import Settings
from bmc.errors import InputError
from bmc.results import Array

Data = str | os.PathLike[str] | Mapping[Any, ArrayLike] | ArrayLike
"""A file, a frame, columns by name, or an array with a column for each input and then each output."""

_FLOAT64 = np.dtype(np.float64)


def label_text(label: object) -> str:
    """The name of a graph's node: its JSON text if it is no string, as for dimod's files."""
    if isinstance(label, tuple):
        return json.dumps(
            label,
            separators=(",", ":"),
            ensure_ascii=False,
            default=lambda part: getattr(part, "item", part.__str__)(),
        )
    return str(label)


def names_of(names: str | Sequence[object]) -> list[str]:
    return [names] if isinstance(names, str) else [label_text(name) for name in names]


def _are_names(labels: Any, wanted: Collection[str]) -> bool:
    """pandas numbers what has no names, but units may be named by numbers too."""
    return list(labels) != list(range(len(labels))) or (bool(wanted) and set(wanted) <= set(names_of(labels)))


def in_order(values: Any, names: Callable[[], Sequence[str]], what: str) -> Any:
    """Puts a series, or a frame's columns, in the order of `names` if it has labels of its own."""
    if hasattr(values, "iloc"):
        labels = values.axes[-1]
    elif is_frame(values):
        labels, columns = named_columns(values)
        values = np.column_stack([cells_of(column) for column in columns])
    else:
        return values
    if not _are_names(labels, wanted := names()):
        return values
    place = {name: index for index, name in enumerate(names_of(labels))}
    if strays := sorted(place.keys() ^ set(wanted)):
        raise InputError(
            f"the labels of {what} must be its names, but '{strays[0]}' is among only one of them"
        )
    return values.take([place[name] for name in wanted], axis=values.ndim - 1)


def numbers(value: object, name: str) -> Array:
    """A contiguous float64 array, which is `value` itself if that is one."""
    if (
        type(value) is np.ndarray
        and value.dtype is _FLOAT64
        and value.flags.c_contiguous
        and value.flags.aligned
    ):
        return value
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{name} is not an array: {error}") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if np.ma.isMaskedArray(value):
        array = np.where(np.ma.getmaskarray(value), np.nan, array)
    return np.require(array, _FLOAT64, ["C", "A", "E"])


def _column(values: Any, name: str) -> Labelled:
    """With no labels, the codes are the numbers themselves."""
    if isinstance(values := cells_of(values), Labelled):
        return values
    array = np.asanyarray(values)
    if array.ndim != 1:
        raise InputError(f"{name} must be one-dimensional, not of shape {array.shape}")
    if array.dtype == object and type(array) is np.ndarray and all(type(cell) is float for cell in array):
        array = array.astype(float)  # as beside a column of words
    if array.dtype.kind not in "OUS":
        return Labelled(numbers(array, name), [])
    cells = np.ma.getdata(array).astype(object)
    missing = (
        sys.modules["pandas"].isna(cells) if "pandas" in sys.modules else [cell is None for cell in cells]
    )
    texts = np.where(missing | np.ma.getmaskarray(array), "", np.ma.getdata(array).astype(str))
    words, codes = np.unique(texts, return_inverse=True)
    return Labelled(codes.astype(np.float64), [word.strip() for word in words.tolist()])


def _columns(data: Any, name: str, units: Collection[str]) -> tuple[list[str], int | None, list[Any]]:
    """The header, the number of rows if only the whole table can tell it, and the columns."""
    if is_frame(data):
        labels, columns = named_columns(data)
        return names_of(labels) if _are_names(labels, units) else [], None if columns else len(data), columns
    if isinstance(data, Mapping):
        columns = list(
            in_one_order({f"the column {label!r}": column for label, column in data.items()}).values()
        )
        return names_of(list(data)), None, columns
    try:
        array = np.asanyarray(data)
    except ValueError as error:
        raise InputError(f"{name} is not a table: {error}") from None
    if array.ndim == 1 and array.dtype.names:
        return list(array.dtype.names), len(array), [array[field] for field in array.dtype.names]
    if array.ndim != 2:
        shown = f"an array of shape {array.shape}" if array.ndim > 0 else type(data).__name__
        raise InputError(f"{name} must be a file, a frame or a two-dimensional array, not {shown}")
    return [], len(array), list(array.T)


def source(
    data: Data,
    name: str = "data",
    units: Collection[str] = (),
    weights: str | ArrayLike | None = None,
    options: Mapping[str, object] | None = None,
    spellings: Labels | None = None,
) -> Source:
    row_weights = None if isinstance(weights, str) else weights
    if isinstance(data, str | os.PathLike):
        if row_weights is not None:
            raise TypeError("for a file, weights must be the name of a column")
        return Source.from_file(os.fsencode(data))
    if options and options.get("skip_rows") is not None:
        raise TypeError(
            "skip_rows counts the rows of a file; drop those of a frame or array before passing it"
        )
    if spellings is not None and (not spellings.worded or (options and options.get("missing"))):
        spellings = None
    is_matrix = type(data) is np.ndarray and data.ndim == 2 and data.dtype.kind in "biuf"
    if is_matrix and row_weights is None and spellings is None:
        return Source.from_matrix(name, numbers(data, name))

    header, rows, raw = _columns(data, name, units)
    labels = header or [str(index) for index in range(len(raw))]
    columns = [_column(values, f"the column '{label}'") for label, values in zip(labels, raw, strict=True)]
    if spellings is not None:
        for index, unit in zip(range(len(columns)), header or units, strict=False):
            columns[index] = spellings.read(unit, columns[index])
    rows = max((len(column.codes) for column in columns), default=0) if rows is None else rows
    for label, column in zip(labels, columns, strict=True):
        if len(column.codes) != rows:
            raise InputError(f"the column '{label}' has {len(column.codes)} rows, but another has {rows}")
    indexed = next(filter(is_series, raw), None)
    if indexed is not None and is_series(row_weights):
        row_weights = aligned(row_weights, indexed.index, "weights", name)
    weight_array = None if row_weights is None else numbers(row_weights, "weights")
    if weight_array is not None and weight_array.shape != (rows,):
        raise InputError(f"weights must have shape ({rows},), not {weight_array.shape}")
    return Source.from_columns(name, header, rows, columns, weight_array)


def column_settings(weights: object, **lists: str | Sequence[object]) -> Settings:
    """The options that name columns."""
    found = [(option, name) for option, names in lists.items() for name in names_of(names)]
    return [*found, ("weight_column", weights)] if isinstance(weights, str) else found
