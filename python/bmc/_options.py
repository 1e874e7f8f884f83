"""Keyword arguments, which the compiler reads and checks by name."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

Engine = Literal["auto", "exact", "decimation", "table", "planar", "gibbs"]
Labels = str | float | Iterable[str | float]
Settings = list[tuple[str, str]]


class LayerOptions(TypedDict, total=False):
    max_memory: int | str
    threads: int


class KernelOptions(LayerOptions, total=False):
    samples: int
    schedule: Literal["adaptive", "paper"]


class EngineOptions(KernelOptions, total=False):
    engine: Engine
    seed: int


class CommonOptions(EngineOptions, total=False):
    temperature: float


class MapOptions(CommonOptions, total=False):
    time_limit: float | str
    target: float


class TableOptions(TypedDict, total=False):
    missing: Labels
    empty: Literal["missing", "off"]
    skip_rows: int | Iterable[int]
    weight_kind: Literal["counts", "survey", "distribution"]


class DataOptions(CommonOptions, TableOptions, total=False):
    pass


class TrainOptions(DataOptions, total=False):
    method: Literal["lbfgs", "cg", "gd", "sign", "adam", "pseudo", "persistent"]
    batch_size: int
    iterations: int
    restarts: int
    init_scale: float
    step: float
    noise: float | Sequence[float]
    l1: float | Sequence[float]
    l2: float | Sequence[float]
    select: Literal["bic", "ebic", "cv"]
    folds: int
    ebic_gamma: float
    refit: bool
    standard_errors: bool
    bootstrap: int
    stop_gain: float
    check_every: int
    stop_frozen: float
    freeze_after: int
    stop_annealing: int


class SearchOptions(TableOptions, total=False):
    on: Labels
    header: bool
    no_header: bool
    lasso: bool
    ebic_gamma: float
    bootstrap: int
    decimatable: bool
    max_cost: int
    max_width: int
    max_hidden: int
    max_hidden_states: int
    time_limit: float
    effort: float
    seed: int
    threads: int


def spelled(value: object) -> str:
    if isinstance(value, numbers.Integral | np.bool_):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(spelled, value))
    return str(value)


def _label_lists(labels: Any) -> list[str]:
    """Text is a list as the command takes it. Other labels are quoted, since one may hold a comma."""
    if isinstance(labels, str):
        return [labels or '""']
    items = labels if isinstance(labels, Iterable) else [labels]
    return ['"' + str(item).replace('"', '""') + '"' for item in items]


def settings(options: Mapping[str, object], known: Any = None) -> Settings:
    """`known` is the TypedDict that lists what a caller may give."""
    found = []
    for name, value in options.items():
        if known is not None and name not in known.__optional_keys__:
            raise TypeError(
                f"unknown option '{name}'; the options are {', '.join(sorted(known.__optional_keys__))}"
            )
        if value is None:
            continue
        if name in ("missing", "on"):
            found += [(name, labels) for labels in _label_lists(value)]
        elif (text := spelled(value)) or name != "skip_rows":
            found.append((name, text))
    return found
