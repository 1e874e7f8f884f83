"""Hands files, frames and arrays to the compiler's table reader."""

import json
import os
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bmc._native import Source
from bmc.errors import InputError
from bmc.results import Array

Data = str | os.PathLike[str] | Mapping[Any, ArrayLike] | ArrayLike
"""A file, a pandas frame, columns by name, or an array with a column for each input and then each output."""

_FLOAT64 = np.dtype(np.float64)


def is_frame(data: object) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def is_series(data: object) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].Series)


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
    if not hasattr(values, "iloc") or not _are_names(labels := values.axes[-1], wanted := names()):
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


def _column(values: Any, name: str) -> tuple[Array, list[str]]:
    """Numbers, or indices into a list of words. NaN is missing in both."""
    if is_series(values):
        if values.dtype.kind in "biuf":
            return numbers(values.to_numpy(np.float64, na_value=np.nan), name), []
        codes, words = values.factorize()
        return np.where(codes < 0, np.nan, codes), [str(word).strip() for word in words]
    array = np.asanyarray(values)
    if array.ndim != 1:
        raise InputError(f"{name} must be one-dimensional, not of shape {array.shape}")
    if array.dtype.kind not in "OUS":
        return numbers(array, name), []
    cells = np.ma.getdata(array).astype(object)
    missing = (
        sys.modules["pandas"].isna(cells) if "pandas" in sys.modules else [cell is None for cell in cells]
    )
    texts = np.where(missing | np.ma.getmaskarray(array), "NA", np.ma.getdata(array).astype(str))
    words, codes = np.unique(texts, return_inverse=True)
    return codes.astype(np.float64), [word.strip() for word in words.tolist()]


def _columns(data: Any, name: str, units: Collection[str]) -> tuple[list[str], int, list[Any]]:
    if is_frame(data):
        header = names_of(data.columns) if _are_names(data.columns, units) else []
        return header, len(data), [data.iloc[:, index] for index in range(data.shape[1])]
    if isinstance(data, Mapping):
        return (
            names_of(list(data)),
            max((np.size(column) for column in data.values()), default=0),
            list(data.values()),
        )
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
    ignore: str | Sequence[str] = (),
) -> Source:
    weight_column = weights if isinstance(weights, str) else None
    weight_array = None if weights is None or isinstance(weights, str) else numbers(weights, "weights")
    if isinstance(data, str | os.PathLike):
        if weight_array is not None:
            raise TypeError("for a file, weights must be the name of a column")
        return Source.from_file(os.fsencode(data), weight_column, names_of(ignore))
    header, rows, raw = _columns(data, name, units)
    labels = header or [str(index) for index in range(len(raw))]
    columns = [_column(values, f"the column '{label}'") for label, values in zip(labels, raw, strict=True)]
    for label, (values, _) in zip(labels, columns, strict=True):
        if len(values) != rows:
            raise InputError(f"the column '{label}' has {len(values)} rows, but another has {rows}")
    if weight_array is not None and weight_array.shape != (rows,):
        raise InputError(f"weights must have shape ({rows},), not {weight_array.shape}")
    return Source.from_columns(name, header, rows, columns, weight_array, weight_column, names_of(ignore))
