"""The frames and series of other libraries: their names, their columns and their indexes."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bmc.errors import InputError
from bmc.results import Array


class Labelled(NamedTuple):
    """A column of labels."""

    codes: Array
    """Indices into the labels, or NaN."""
    labels: list[str]
    ordered: bool = False
    categorical: bool = False
    """Whether its type says that it holds categories, even if they are numbers."""


def is_pandas_frame(data: object) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def is_series(data: object) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].Series)


def is_frame(data: object) -> bool:
    """Whether it has named columns, whatever its library."""
    kind = type(data)  # on a series or a lazy frame, looking up an attribute may do more
    return any(hasattr(kind, name) for name in ("columns", "column_names", "__dataframe__")) or (
        not is_series(data) and hasattr(data, "columns")
    )


def _wrapped(data: Any) -> Any:
    """As narwhals' eager frame or series, or None if narwhals does not know its kind."""
    import narwhals

    found: Any = narwhals.from_native(data, pass_through=True, allow_series=True)
    if isinstance(found, narwhals.LazyFrame):
        return found.collect()
    return found if isinstance(found, narwhals.DataFrame | narwhals.Series) else None


def named_columns(frame: Any) -> tuple[list[Any], list[Any]]:
    if is_pandas_frame(frame):
        return list(frame.columns), [frame.iloc[:, index] for index in range(frame.shape[1])]
    if (known := _wrapped(frame)) is not None:
        return known.columns, [column.to_native() for column in known.iter_columns()]
    try:
        names = list(frame.column_names if hasattr(frame, "column_names") else frame.columns)
        return names, [frame[name] for name in names]
    except (AttributeError, LookupError, TypeError):
        raise TypeError(
            f"the columns of this {type(frame).__name__} cannot be read by name; pass a dict of them"
        ) from None


def cells_of(column: Any) -> Any:
    """A series of any library as `Labelled`, or as an array with NaN or None where cells are missing."""
    if is_series(column):
        if column.dtype.kind in "biuf":
            return column.to_numpy(np.float64, na_value=np.nan)
        ordered = getattr(column.dtype, "ordered", False)
        typed = hasattr(column, "cat")
        codes, labels = (column.cat.codes.to_numpy(), column.cat.categories) if typed else column.factorize()
        words = [str(label).strip() for label in labels]
        return Labelled(np.where(codes < 0, np.nan, codes), words, ordered, typed)
    if type(column).__module__.partition(".")[0] == "pyarrow" and not hasattr(column, "chunks"):
        column = sys.modules["pyarrow"].chunked_array([column])
    if isinstance(column, np.ndarray | Sequence) or (series := _wrapped(column)) is None:
        return column
    import narwhals

    if series.dtype.is_numeric() or series.dtype == narwhals.Boolean:
        return series.cast(narwhals.Float64).to_numpy()
    is_arrow = series.implementation.is_pyarrow()
    if series.dtype != narwhals.Enum and not (is_arrow and narwhals.is_ordered_categorical(series)):
        return np.array([None if cell is None else str(cell) for cell in series.to_list()], object)
    labels = column.combine_chunks().dictionary.to_pylist() if is_arrow else series.dtype.categories
    place = {label: index for index, label in enumerate(labels)}
    codes = np.array([place.get(cell, np.nan) for cell in series.to_list()], np.float64)
    return Labelled(codes, [str(label).strip() for label in labels], True, True)


def aligned(values: Any, index: Any, what: str, whose: str) -> Any:
    """A pandas series or frame with its rows in the order of `index`."""
    if values.index.equals(index):
        return values
    if not values.index.is_unique or not index.isin(values.index).all():
        raise InputError(
            f"the index of {what} does not match that of {whose}; to pair rows by position, pass an array"
        )
    return values.reindex(index)


def in_one_order(parts: dict[str, Any]) -> dict[str, Any]:
    """Puts the rows of all pandas series and frames in the order of the first of them."""
    indexed = {what: part for what, part in parts.items() if is_series(part) or is_pandas_frame(part)}
    whose, first = next(iter(indexed.items()), ("", None))
    if first is None or all(part.index.equals(first.index) for part in indexed.values()):
        return parts
    if any(len(part) != len(first) for part in indexed.values()):
        return parts  # the caller refuses these, and says how many rows each has
    if plain := [what for what, part in parts.items() if what not in indexed and np.ndim(part) > 0]:
        raise InputError(f"the series are in different orders, and {plain[0]} has no index to tell its own")
    return parts | {what: aligned(part, first.index, what, whose) for what, part in indexed.items()}


def _by_name(values: Any, names: Sequence[str]) -> dict[str, list[Any]]:
    """An array of objects as columns that each have a type of their own."""
    return dict(zip(names, values.T.tolist(), strict=True))


def pandas_frame(values: Any, names: Sequence[str], index: Any = None) -> Any:
    import pandas

    cells = _by_name(values, names) if values.dtype == object else values
    return pandas.DataFrame(cells, columns=list(names), index=index)


def frame_like(data: Any, values: Any, names: Sequence[str]) -> Any:
    """A frame of the same library as `data`, if that is one that can be made, and otherwise `values`."""
    if is_pandas_frame(data):
        return pandas_frame(values, names, data.index)
    if not is_frame(data):
        return values
    import narwhals

    known: Any = narwhals.from_native(data, pass_through=True)
    if not isinstance(known, narwhals.DataFrame):
        return values
    if values.dtype == object:
        return narwhals.from_dict(_by_name(values, names), backend=known.implementation).to_native()
    return narwhals.from_numpy(values, list(names), backend=known.implementation).to_native()
