"""A network with its values, and everything that can be asked of it."""

from __future__ import annotations

import copy
import math
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bmc import _hidden, _native, _notebook, _views
from bmc._batch import Batch
from bmc._frames import frame_like, in_one_order, is_frame, is_series, pandas_frame
from bmc._options import (
    CommonOptions,
    DataOptions,
    Engine,
    EngineOptions,
    KernelOptions,
    LayerOptions,
    MapOptions,
    Settings,
    TableOptions,
    TrainOptions,
    settings,
    spelled,
)
from bmc._progress import OnProgress, watching
from bmc._tables import Data, column_settings, in_order, label_text, numbers, source
from bmc.errors import InputError, Note
from bmc.results import (
    Array,
    Evaluation,
    GroundState,
    Inference,
    Scan,
    Score,
    Search,
    Spread,
    Training,
    Verdict,
)

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Clamp = Mapping[Any, float | bool | str] | str | None
"""Values by unit, or text as `--clamp` takes it."""

_PLAIN = {np.ndarray, type(None), list, tuple}


class Model:
    """A network with its parameter values.

    Make one with `bmc.load`, `bmc.parse`, `bmc.search` or a `bmc.from_...` function. Models can be pickled.
    """

    training: Training | None = None
    """How the last `fit` went."""

    search: Search | None = None
    """How `bmc.search` found this model."""

    _report: Training | Search | None = None  # the one that describes the present values
    _is_max_cut = False

    def __init__(self, network: _native.Network) -> None:
        if not isinstance(network, _native.Network):
            raise TypeError("make a Model with bmc.load(path) or bmc.parse(text)")
        self._become(network)
        self._kept = _native.KeptPlans()
        self._batch = Batch(network)

    def _become(self, network: _native.Network) -> None:
        self._network = network
        self._temperature = network.temperature()
        self._params = network.values()
        self._params.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return (
            _restored,
            (self.source(),),
            {name: getattr(self, name) for name in ("training", "search", "_report", "_is_max_cut")},
        )

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def __repr__(self) -> str:
        units, edges = self._network.counts()
        others = zip(self._network.other_counts(), ["terms", "forbidden products"], strict=True)
        more = "".join(f"{count} {what}, " for count, what in others if count > 0)
        return f"<bmc.Model {self.name}: {units} units, {edges} edges, {more}{len(self._params)} parameters>"

    @property
    def name(self) -> str:
        """The network's name, which prefixes its compiled functions."""
        return self._network.name()

    @property
    def off_value(self) -> float:
        """The value of a unit that is off, which is -1 or 0. A unit that is on has the value 1."""
        return self._network.off_value()

    @property
    def is_joint(self) -> bool:
        """Whether the objective is joint, so that the inputs are modelled too."""
        return self._network.is_joint()

    @cached_property
    def unit_names(self) -> tuple[str, ...]:
        """The names of all units, in the order of their declaration."""
        return tuple(self._network.unit_names())

    @cached_property
    def state_counts(self) -> tuple[int, ...]:
        """The number of states of each of `unit_names`. A real input has 0."""
        return tuple(self._network.state_counts())

    @property
    def state_labels(self) -> dict[str, list[str]]:
        """The spellings of the states, for each unit that has a `states` line."""
        return self._batch.state_labels()

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        """The names of the inputs, in the order of the columns of an `inputs` array."""
        return tuple(self._network.input_names())

    @cached_property
    def output_names(self) -> tuple[str, ...]:
        """The names of the outputs, in the order of the columns of an `outputs` array."""
        return tuple(self._network.output_names())

    @cached_property
    def hidden_names(self) -> tuple[str, ...]:
        """The names of the hidden units."""
        roles = zip(self.unit_names, self._network.roles(), strict=True)
        return tuple(name for name, role in roles if role == "hidden")

    @cached_property
    def edge_names(self) -> tuple[str, ...]:
        """The names of the edges, such as `a--b`."""
        return tuple(self._network.edge_names())

    @cached_property
    def param_names(self) -> tuple[str, ...]:
        """The names of the parameters, in the order of `params` and of gradients."""
        return tuple(self._network.param_names())

    @property
    def params(self) -> Array:
        """The parameter values. The array is read-only, so assign a whole new one to change them."""
        return self._params

    @params.setter
    def params(self, values: ArrayLike) -> None:
        array = numbers(in_order(values, lambda: self.param_names, "params"), "params")
        if array.shape != self._params.shape:
            raise InputError(f"params must have shape {self._params.shape}, not {array.shape}")
        if not np.isfinite(array).all():
            raise InputError(
                f"the parameter '{self.param_names[np.argmin(np.isfinite(array))]}' is not finite"
            )
        self._become(self._network.changed(array, self._temperature))
        self._report = None

    @property
    def temperature(self) -> float:
        """The temperature T, which can be assigned."""
        return self._temperature

    @temperature.setter
    def temperature(self, value: float) -> None:
        if not 0 < value < math.inf:
            raise InputError(f"the temperature must be a finite number above 0, not {value}")
        self._become(self._network.changed(None, float(value)))

    def copy(self) -> Self:
        """A model whose values can be changed without changing this one's."""
        return copy.copy(self)

    def source(self) -> str:
        """The text of a .bm file that reads back bit for bit."""
        return self._network.source()

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Writes a .bm file, or another format by `format` or the extension."""
        self._network.save(os.fsencode(path), settings({"format": format}))

    weight_matrix = _views.weight_matrix
    biases = _views.biases
    to_networkx = _views.to_networkx
    param_frame = _views.param_frame
    plot = _views.plot
    hidden_probabilities = _hidden.hidden_probabilities
    _repr_html_ = _notebook.html

    def check(self, **options: Unpack[CommonOptions]) -> Verdict:
        """Returns a `Verdict` on the network's width and its engines, without solving it."""
        return Verdict(**_native.check(self._network, settings(options, CommonOptions)))

    def infer(
        self,
        clamp: Clamp = None,
        *,
        pairs: Iterable[tuple[Any, Any]] | str = (),
        moments: bool = False,
        **options: Unpack[CommonOptions],
    ) -> Inference:
        """Returns an `Inference`, with log Z, its gradient, and the means, marginals and correlations.

        `clamp` holds units at values. It is a dict by unit, or text as for `--clamp`. `pairs` asks for the
        correlations of more pairs, and `moments` for the mean and variance of the energy and magnetization.
        """
        texts = (
            [pairs] if isinstance(pairs, str) else [f"{self._units(a)}--{self._units(b)}" for a, b in pairs]
        )
        how = [("pairs", text) for text in texts if text] + settings({"moments": bool(moments)})
        found = _native.infer(
            self._network, self._kept, how + self._clamps(clamp) + settings(options, CommonOptions)
        )

        errors = found.pop("stderr", None)

        def inference(part: dict[str, Any], stderr: Inference | None) -> Inference:
            spreads: dict[str, Any] = {
                name: Spread(**part[name]) for name in ("energy", "magnetization") if name in part
            }
            return Inference(**(found | part | spreads), stderr=stderr)

        return inference(found, errors and inference(errors, None))

    def sample(
        self, n: int = 1, clamp: Clamp = None, *, as_frame: bool = False, **options: Unpack[CommonOptions]
    ) -> Any:
        """An array of `n` states, with a column for each of `unit_names`, or a pandas frame of them."""
        how = [("n", spelled(n)), *self._clamps(clamp), *settings(options, CommonOptions)]
        states = _native.sample(self._network, self._kept, how).reshape(int(n), len(self.unit_names))
        table = self._batch.labels.written(states, self.unit_names)
        return pandas_frame(table, self.unit_names) if as_frame else table

    def map(
        self, clamp: Clamp = None, *, best: int | None = None, **options: Unpack[MapOptions]
    ) -> GroundState:
        """Returns a `GroundState`. With `best`, its `states` lists that many of the lowest states, in order.

        After Ctrl-C in an inexact search, the KeyboardInterrupt's `best` is the best so far.
        """
        how = self._clamps(clamp) + settings({"best": best}) + settings(options, MapOptions)
        found, interruption = _native.map(self._network, self._kept, self._is_max_cut, how)
        for each in found, *found.get("states", ()):
            each["state"] = self._batch.labels.written_by_name(each["state"])
        if interruption is not None:
            interruption.best = GroundState(**found)
            raise interruption
        return GroundState(**found)

    def scan(
        self, temperatures: ArrayLike | str, clamp: Clamp = None, **options: Unpack[EngineOptions]
    ) -> Scan:
        """Returns a `Scan`, with log Z and the moments of the energy and magnetization at each temperature.

        `temperatures` is a sequence, or text such as "1.5:3.5:50" for 50 evenly spaced ones.
        """
        listed = temperatures if isinstance(temperatures, str) else spelled(np.ravel(temperatures))
        how = [("temperatures", listed), *self._clamps(clamp), *settings(options, EngineOptions)]
        return Scan(**_native.scan(self._network, self._kept, how))

    def score(
        self,
        data: Data,
        *,
        weights: str | ArrayLike | None = None,
        ignore: str | Sequence[str] = (),
        per_row: bool = False,
        **options: Unpack[DataOptions],
    ) -> Score:
        """Returns a `Score` of the fit to `data`. `weights` names a column of weights, or holds them."""
        how = settings(options, DataOptions) + column_settings(weights, ignore=ignore)
        table = self._source(data, "data", self._visible, weights, options)
        found, log_p = _native.score(self._network, self._kept, table, bool(per_row), how)
        errors = found.pop("stderr", None)
        stderr = errors and Score(**(found | errors), log_p=None)
        return Score(**found, log_p=log_p, stderr=stderr)

    def fit(
        self,
        data: Data,
        *,
        weights: str | ArrayLike | None = None,
        ignore: str | Sequence[str] = (),
        validation: Data | None = None,
        progress: OnProgress = False,
        **options: Unpack[TrainOptions],
    ) -> Self:
        """Trains this model and returns it, with a report in its `training`.

        After Ctrl-C the model holds the best values so far.
        """
        how = settings(options, TrainOptions) + column_settings(weights, ignore=ignore)
        table = self._source(data, "data", self._visible, weights, options)
        held_out = (
            None
            if validation is None
            else self._source(validation, "validation", self._visible, None, options)
        )
        with watching(progress) as watcher:
            self.params, self.temperature, report, interruption = _native.train(
                self._network, table, held_out, how, watcher
            )
        self._report = self.training = Training(**report, report=report)
        if interruption is not None:
            raise interruption
        if options.get("standard_errors") and self.training.standard_errors is None:
            report["warnings"].append(
                "the weights are not at a minimum of the loss, so they have no standard errors"
            )
        if self.training.post_selection and not options.get("refit"):
            report["warnings"].append("a search chose these edges, so the standard errors are post-selection")
        for warning in report["warnings"]:
            warnings.warn(warning, Note, stacklevel=2)
        return self

    def predict(
        self, data: Data, *, impute: bool = False, map: bool = False, **options: Unpack[DataOptions]
    ) -> Any:
        """The probabilities of `chance_names` given each row's inputs, as a frame if `data` is one.

        `impute` conditions on every known cell. `map` gives the likeliest joint state instead, with a column
        for each of `output_names`.
        """
        table = self._source(
            data, "data", self._visible if impute else self.input_names or self._visible, None, options
        )
        how = settings(options, DataOptions) + [("impute", "1")] * bool(impute) + [("map", "1")] * bool(map)
        names = self.output_names if map else self.chance_names
        values = _native.predict(self._network, self._kept, table, how).reshape(-1, len(names))
        return frame_like(data, self._batch.labels.written(values, names) if map else values, names)

    @cached_property
    def chance_names(self) -> tuple[str, ...]:
        """The columns of `predict`: each two-state output, and each state of others, as in `colour:red`."""
        return tuple(_native.chance_names(self._network))

    def arrays(
        self,
        data: Data,
        *,
        weights: str | ArrayLike | None = None,
        ignore: str | Sequence[str] = (),
        **options: Unpack[TableOptions],
    ) -> tuple[Array, Array, Array]:
        """A table's distinct rows as (inputs, outputs, weights), in the coding that `loss` takes."""
        how = settings(options, TableOptions) + column_settings(weights, ignore=ignore)
        return self._batch.cells(self._source(data, "data", self._visible, weights, options), True, True, how)

    def labelled(self, states: ArrayLike) -> Any:
        """Recodes the result of `likeliest` or `draw` as a table, such as `sample` gives."""
        array = numbers(states, "states")
        if array.ndim != 2 or array.shape[1] != len(self.unit_names):
            raise InputError(f"states must have shape (rows, {len(self.unit_names)}), not {array.shape}")
        self._batch.require_states("states", array, self.unit_names)
        return self._batch.labels.written(array, self.unit_names)

    def log_z(
        self,
        params: ArrayLike | None = None,
        inputs: ArrayLike | None = None,
        outputs: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        *,
        mask: ArrayLike | None = None,
        temperature: float | None = None,
        gradient: bool = True,
        input_gradient: bool = False,
        moments: bool = False,
        marginals: bool = False,
        engine: Engine = "exact",
        seed: int = 0,
        **options: Unpack[KernelOptions],
    ) -> Evaluation:
        """Returns an `Evaluation` of the weighted sum over rows of log Z under each row's clamps.

        `params` is one vector for all rows, or a matrix with a vector for each. NaN leaves an output free.
        `mask` says which outputs, or which units, each row has.
        """
        return self._batch.evaluate(
            False,
            self._without_labels(params, inputs, outputs, mask, weights),
            self._temperature if temperature is None else float(temperature),
            engine,
            seed,
            gradient,
            input_gradient,
            moments,
            marginals,
            options,
        )

    def loss(
        self,
        params: ArrayLike | None = None,
        inputs: ArrayLike | None = None,
        outputs: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        *,
        mask: ArrayLike | None = None,
        temperature: float | None = None,
        gradient: bool = True,
        input_gradient: bool = False,
        engine: Engine = "exact",
        seed: int = 0,
        **options: Unpack[KernelOptions],
    ) -> Evaluation:
        """Returns an `Evaluation` of the weighted mean over rows of -ln p. See `log_z` for the arguments."""
        return self._batch.evaluate(
            True,
            self._without_labels(params, inputs, outputs, mask, weights),
            self._temperature if temperature is None else float(temperature),
            engine,
            seed,
            gradient,
            input_gradient,
            False,
            False,
            options,
        )

    def likeliest(
        self,
        params: ArrayLike | None = None,
        inputs: ArrayLike | None = None,
        outputs: ArrayLike | None = None,
        *,
        mask: ArrayLike | None = None,
        **options: Unpack[LayerOptions],
    ) -> Array:
        """Each row's state of least energy, with a column for each of `unit_names`.

        The arguments are those of `log_z`. A unit that `mask` leaves out is in its first state.
        """
        return self._batch.states(self._without_labels(params, inputs, outputs, mask), 1.0, None, options)

    def draw(
        self,
        params: ArrayLike | None = None,
        inputs: ArrayLike | None = None,
        outputs: ArrayLike | None = None,
        *,
        mask: ArrayLike | None = None,
        temperature: float | None = None,
        seed: int = 0,
        **options: Unpack[LayerOptions],
    ) -> Array:
        """One exact draw for each row, laid out as by `likeliest`."""
        return self._batch.states(
            self._without_labels(params, inputs, outputs, mask),
            self._temperature if temperature is None else float(temperature),
            seed or 0,
            options,
        )

    def _without_labels(
        self, params: Any, inputs: Any, outputs: Any, mask: Any, weights: Any = None
    ) -> tuple[Any, ...]:
        """Reads frames by name, and pairs their rows by index."""
        params = self._params if params is None else params
        if {type(params), type(inputs), type(outputs), type(mask), type(weights)} <= _PLAIN:
            return params, inputs, outputs, mask, weights
        if hasattr(mask, "iloc") or is_frame(mask):
            raise TypeError("mask must be an array, since it is read by position")

        def has_rows(value: Any, names: Sequence[str]) -> bool:
            return (
                (str(value.name),) == names
                if is_series(value)
                else is_frame(value) or getattr(value, "ndim", 0) == 2
            )

        parts = {"inputs": inputs, "outputs": outputs, "params": params}
        names = {"inputs": self.input_names, "outputs": self.output_names, "params": ()}
        by_row = {what: part for what, part in parts.items() if has_rows(part, names[what])}
        parts |= in_one_order(by_row | {"weights": weights})
        arrays = self._batch.without_labels(parts["params"], parts["inputs"], parts["outputs"])
        return *arrays, mask, parts["weights"]

    def _source(
        self, data: Data, name: str, units: Sequence[str], weights: Any, options: Mapping[str, object]
    ) -> _native.Source:
        return source(data, name, units, weights, options, self._batch.labels)

    @property
    def _visible(self) -> tuple[str, ...]:
        return self.input_names + self.output_names

    @cached_property
    def _unit_indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.unit_names)}

    def _units(self, key: object) -> str:
        """A unit by its full name, or else any set of units as the language writes it."""
        index = self._unit_indices.get(label_text(key))
        return str(key) if index is None else self._network.unit_source(index)

    def _clamps(self, clamp: Clamp) -> Settings:
        if clamp is None or isinstance(clamp, str):
            return [("clamp", clamp)] if clamp else []
        if not hasattr(clamp, "items"):
            raise TypeError(f"clamp must be a dict or text, not {type(clamp).__name__}")
        return [("clamp", f"{self._units(unit)}={self._state(unit, value)}") for unit, value in clamp.items()]

    def _state(self, unit: object, value: object) -> str:
        if isinstance(value, bool | np.bool_):
            # A sum is a value in the coding, where a lone 1 could be the label of off.
            return f"0+{1 if value else self.off_value}"
        if isinstance(value, str):
            return _native.spell(value)
        return "0+" * (label_text(unit) in self._batch.labels.worded) + spelled(value)


def _restored(text: str) -> Model:
    return Model(_native.Network.read(b"pickle", text.encode(), []))
