"""Keeps the states in results and the cells of tables in one language."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bmc._frames import Labelled
from bmc.results import Array

_NUMBER = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*", re.ASCII)
_YES = {"yes", "y", "true", "t"}
_NO = {"no", "n", "false", "f"}


def _numbers_mislead(labels: Sequence[str]) -> bool:
    """Whether a number could be taken for another state than the one that it codes."""
    yes = _YES if len(labels) == 2 else {"yes", "true"}
    return any(
        _NUMBER.fullmatch(label) or (label.lower() in yes and state != 1)
        for state, label in enumerate(labels)
    )


def _cells(labels: Sequence[str]) -> Any:
    """What results hold for each state, and last for none."""
    if all(map(_NUMBER.fullmatch, labels)) and len(set(map(float, labels))) == len(labels):
        return np.array([*map(float, labels), np.nan])
    return np.array([*labels, None], object)


class Labels:
    """A unit goes by its labels where numbers would mislead, and otherwise by the model's coding."""

    def __init__(self, labels: Mapping[str, list[str]], off: float) -> None:
        self._off = off
        self._cells = {name: _cells(own) for name, own in labels.items() if _numbers_mislead(own)}
        self.worded = {
            name: own
            for name, own in labels.items()
            if name not in self._cells and (_YES | _NO) & set(map(str.lower, own))
        }
        """The units that go by the coding, although the reader of files may insist on their words."""

    def written(self, states: Array, names: Sequence[str]) -> Any:
        """States in the model's coding, with a column for each name, as results hold them."""
        own = {index: self._cells[name] for index, name in enumerate(names) if name in self._cells}
        if not own:
            return states
        table = states.astype(np.result_type(*{cells.dtype for cells in own.values()}))
        for index, cells in own.items():
            table[..., index] = cells[np.nan_to_num(states[..., index].clip(0), nan=-1).astype(int)]
        return table

    def written_by_name(self, state: dict[str, float]) -> dict[str, Any]:
        if not self._cells:
            return state
        cells = self.written(np.array([list(state.values())], float), list(state))
        return dict(zip(state, cells[0].tolist(), strict=True))

    def read(self, name: str, column: Labelled) -> Labelled:
        """Spells out a column that is in the model's coding, if the reader needs that."""
        if column.labels or (own := self.worded.get(name)) is None:
            return column
        states = [self._off, 1] if len(own) == 2 else range(len(own))
        known = column.codes[~np.isnan(column.codes)]
        return Labelled(column.codes.clip(0), own) if np.isin(known, states).all() else column
