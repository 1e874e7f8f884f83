"""What a model's methods return. Fields are named as the command's JSON keys are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Spread(NamedTuple):
    """The mean and variance of the energy or of the magnetization."""

    mean: float
    variance: float | None
    """None where the engine cannot give it."""


@dataclass(frozen=True)
class Verdict:
    """The result of `Model.check`, with the keys of `bmc check --json`."""

    decimatable: bool
    width: int
    engine: str
    units: int
    edges: int
    terms: int
    forbidden: int
    parameters: int
    work: float
    memory: float | None
    core: list[str] = field(repr=False)
    phases: list[dict[str, Any]] = field(repr=False)
    queries: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Inference:
    """The result of `Model.infer`. Its dicts are keyed by the names of units, edges and parameters."""

    log_z: float
    means: dict[str, float] = field(repr=False)
    marginals: dict[str, list[float]] = field(repr=False)
    """For each unit but the real inputs, the probability of each state."""
    correlations: dict[str, float] = field(repr=False)
    gradient: dict[str, float] = field(repr=False)
    engine: str
    exact: bool
    energy: Spread | None = None
    magnetization: Spread | None = None
    stderr: Inference | None = None
    """The standard error of each number, if they were sampled."""


@dataclass(frozen=True)
class Score:
    """The result of `Model.score`. The loss is the weighted mean of -ln p over the rows, in nats."""

    loss: float
    information_gain: float | None
    divergence: float | None
    gradient: dict[str, float] = field(repr=False)
    rows: int
    total_weight: float
    engine: str
    exact: bool
    log_p: Array | None = field(repr=False)
    """The log-probability of each row, if `per_row` asked for it."""
    stderr: Score | None = None
    """The standard error of each estimate, if they were sampled."""

    @property
    def loss_stderr(self) -> float:
        """The standard error of the loss, which is 0 if the loss is exact."""
        return self.stderr.loss if self.stderr else 0.0


class Progress(NamedTuple):
    """How far `fit` or `search` has come. What does not apply is None."""

    iteration: int
    """The iteration within this restart, or the number of moves of a search."""
    loss: float | None
    validation_loss: float | None
    restart: int | None
    """The number of the restart, counted from 1."""
    edges: int | None
    hidden: int | None


class Bootstrap(TypedDict):
    """By parameter: the ends of its 95% percentile interval, and the share of resamples that kept it."""

    resamples: int
    lower: dict[str, float]
    upper: dict[str, float]
    kept: dict[str, float]


@dataclass(frozen=True)
class Training:
    """The report of `Model.fit`, with the keys of `bmc train --json`."""

    loss: float | None
    information_gain: float | None
    validation_loss: float | None
    iterations: int
    stop_reason: str
    divergence: float | None
    method: str
    engine: str
    exact: bool
    l1: float
    l2: float
    edges: int
    coding: str
    weight_kind: str
    restarts: list[dict[str, Any]] = field(repr=False)
    candidates: list[dict[str, Any]] = field(repr=False)
    on_states: dict[str, str] = field(repr=False)
    warnings: list[str] = field(repr=False)
    report: dict[str, Any] = field(repr=False)
    """All that `bmc train --json` prints."""
    standard_errors: dict[str, float | None] | None = field(default=None, repr=False)
    post_selection: bool = False
    """Whether there are standard errors, and data chose the edges, which makes them too small."""
    chosen: int | None = field(default=None, repr=False)
    """The index of this fit in `candidates`."""
    pseudo_loss: float | None = field(default=None, repr=False)
    bootstrap: Bootstrap | None = field(default=None, repr=False)

    @property
    def converged(self) -> bool:
        """False if the iterations ran out, or if the fit stalled or was interrupted."""
        return self.stop_reason not in ("iterations", "stalled", "interrupted")

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state["report"] | state)  # older pickles hold most fields only in the report


@dataclass(frozen=True)
class Search:
    """The report of `bmc.search`, with the keys of `bmc search --json`."""

    width: int
    cost: float
    """The joint states that summing out one row visits."""
    loss: float | None
    validation_loss: float | None
    edges: int
    hidden: int
    moves: int
    stop_reason: str
    left_out: dict[str, str]
    on_states: dict[str, str]
    """The label that is on, for each two-state unit."""
    # The rest come with `lasso=True`, and mean what they do in Training.
    l1: float | None = field(default=None, repr=False)
    method: str | None = field(default=None, repr=False)
    exact: bool | None = field(default=None, repr=False)
    candidates: Sequence[dict[str, Any]] = field(default=(), repr=False)
    chosen: int | None = field(default=None, repr=False)
    warnings: Sequence[str] = field(default=(), repr=False)
    post_selection: bool = field(default=False, repr=False)
    standard_errors: dict[str, float | None] | None = field(default=None, repr=False)
    bootstrap: Bootstrap | None = field(default=None, repr=False)


@dataclass(frozen=True)
class GroundState:
    """The result of `Model.map`. If `exact` is false, the state is only the lowest that a search found."""

    energy: float
    state: dict[str, Any] = field(repr=False)
    """Each unit's state, as `Model.sample` gives it."""
    exact: bool
    ground_states: int | None
    log_ground_states: float | None
    engine: str
    cut: float | None = None
    """The value of the cut, if the model came from a max-cut file."""
    why_not_counted: str | None = None
    seconds_to_best: float | None = field(default=None, compare=False)
    """How long an inexact search took to meet this energy."""
    states: list[dict[str, Any]] = field(default_factory=list, repr=False)
    """The `energy` and `state` of each of the `best` lowest states, in order."""


@dataclass(frozen=True)
class Scan:
    """The result of `Model.scan`."""

    engine: str
    exact: bool
    points: list[dict[str, Any]] = field(repr=False)
    """A dict for each temperature, with None for what the engine cannot give, and `stderr` if sampled."""

    def to_frame(self) -> Any:
        """A pandas frame with the columns of `bmc scan -o`."""
        import pandas

        columns = {}
        for key in self.points[0]:
            if key != "stderr":
                columns[key] = [point[key] for point in self.points]
            if key in self.points[0].get("stderr", ()):
                columns[f"{key}_stderr"] = [point["stderr"][key] for point in self.points]
        return pandas.DataFrame(columns, dtype=float)


class Evaluation(tuple[float, Array]):
    """The pair (total, gradient), in the form that `scipy.optimize.minimize(..., jac=True)` takes.

    `values` has the result for each row. A gradient that was not asked for is empty, and any other result
    that was not asked for is None.
    """

    values: Array
    input_gradient: Array | None = None
    means: Array | None = None
    correlations: Array | None = None
    marginals: Array | None = None
    """For each row, the probability of each state of the first unit, then of the second, and so on."""

    @property
    def total(self) -> float:
        """The weighted sum of log Z, or the weighted mean of the loss."""
        return self[0]

    @property
    def gradient(self) -> Array:
        """The gradient of `total`, in the shape of `params`."""
        return self[1]
