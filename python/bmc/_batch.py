"""Answers for arrays of rows, from kernels that are compiled on first use."""

import itertools
import threading
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from bmc import _native
from bmc._labels import Labels
from bmc._layer import DRAW, LIKELIEST, LOG_Z, LOSS, Call, Widths
from bmc._options import Engine, KernelOptions, LayerOptions, Settings, settings
from bmc._tables import in_order, is_frame, is_series, numbers, source
from bmc.errors import InputError, UsageError
from bmc.results import Array, Evaluation

_NUMBERS = itertools.count()
_BY_NUMBER: "weakref.WeakValueDictionary[int, Batch]" = weakref.WeakValueDictionary()


def _checked(seed: int) -> int:
    if type(seed) is int and 0 <= seed < 2**63:  # the full check is too slow for every call
        return seed
    return _native.read_seed(settings({"seed": seed}))


class Batch:
    """It depends on a network's structure alone, so models that differ only in their values share one."""

    def __init__(self, network: _native.Network) -> None:
        self._network = network
        params, inputs, outputs, units = network.widths()
        self.widths = Widths(params, inputs, outputs, units, inputs > 0 and not network.is_joint())
        self.number = next(_NUMBERS)  # for an operator of PyTorch, which takes no objects
        _BY_NUMBER[self.number] = self
        self._compiled: dict[tuple[object, ...], Any] = {}
        self._compiling = threading.Lock()

    @staticmethod
    def numbered(number: int) -> "Batch":
        if (batch := _BY_NUMBER.get(number)) is None:
            raise UsageError("this program was compiled for a bmc model that is not in this process")
        return batch

    @cached_property
    def _inputs(self) -> list[str]:
        return self._network.input_names()

    @cached_property
    def _outputs(self) -> list[str]:
        return self._network.output_names()

    @cached_property
    def _state_total(self) -> int:
        return sum(self._network.state_counts())

    def state_labels(self) -> dict[str, list[str]]:
        labels = zip(self._network.unit_names(), self._network.state_labels(), strict=True)
        return {name: own for name, own in labels if own}

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.state_labels(), self._network.off_value())

    def cells(
        self, table: _native.Source, with_outputs: bool, merged: bool, how: Settings
    ) -> tuple[Array, Array, Array]:
        rows, cells, weights = _native.arrays(self._network, table, with_outputs, merged, how)
        inputs, outputs = np.hsplit(cells.reshape(rows, -1), [len(self._inputs)])
        return np.ascontiguousarray(inputs), np.ascontiguousarray(outputs), weights

    def without_labels(self, params: Any, inputs: Any, outputs: Any) -> tuple[Any, Any, Any]:
        """Reads pandas objects by name. A series is one row, unless it is named after the only column."""

        def table(value: Any, name: str, columns: list[str]) -> _native.Source:
            if is_series(value):
                value = value.to_frame() if [str(value.name)] == columns else value.to_frame().T
            return source(value, name, columns, spellings=self.labels)

        if is_frame(inputs) or is_series(inputs):
            inputs = self.cells(table(inputs, "inputs", self._inputs), False, False, [])[0]
        if is_frame(outputs) or is_series(outputs):
            alone = self._network.outputs_alone()
            rows, cells, _ = _native.arrays(alone, table(outputs, "outputs", self._outputs), True, False, [])
            outputs = cells.reshape(rows, -1)
        return in_order(params, self._network.param_names, "params"), inputs, outputs

    def _blame(self, params: Array, inputs: Array | None, outputs: Array | None) -> None:
        """The kernel says only which array is wrong. This finds the entry."""
        if len(wrong := np.argwhere(~np.isfinite(params))) > 0:
            place, names = wrong[0].tolist(), self._network.param_names()
            raise InputError(
                f"params{place} is {params[tuple(place)]:g}, but '{names[place[-1]]}' must be finite"
            ) from None
        for what, array, names in ("inputs", inputs, self._inputs), ("outputs", outputs, self._outputs):
            if array is not None:
                self.require_states(what, array, names)

    def require_states(self, what: str, array: Array, names: Sequence[str]) -> None:
        off = self._network.off_value()
        counts = dict(zip(self._network.unit_names(), self._network.state_counts(), strict=True))
        states = np.array([counts[name] for name in names], int)
        allowed = np.select(
            [states == 0, states == 2],
            [np.isfinite(array), np.isin(array, [off, 1])],
            (array >= 0) & (array < states) & (array == np.floor(array)),
        )
        if len(wrong := np.argwhere(~(allowed | (np.isnan(array) & (what == "outputs"))))) > 0:
            place = wrong[0].tolist()
            count = counts[name := names[place[-1]]]
            rule = {0: "finite", 2: f"{off:g} or 1"}.get(count, f"a state from 0 to {count - 1}")
            if what == "outputs":
                rule = rule.replace(" or", ",") + " or NaN"
            raise InputError(
                f"{what}{place} is {array[tuple(place)]:g}, but '{name}' must be {rule}; "
                "Model.arrays recodes a table"
            ) from None

    def _compile(self, key: tuple[object, ...], make: Callable[[], object]) -> Any:
        if key not in self._compiled:
            with self._compiling:
                if key not in self._compiled:
                    self._compiled[key] = make()
        return self._compiled[key]

    def _kernel(self, per_row: bool, engine: Engine, options: KernelOptions) -> _native.Kernel:
        def make() -> _native.Kernel:
            how = settings({"engine": engine}) + settings(options, KernelOptions)
            return _native.Kernel(self._network, per_row, how)

        kernel: _native.Kernel = self._compile((per_row, engine, *options.items()), make)
        return kernel

    def layer(self, task: int, masked: bool, **options: Any) -> _native.Layer:
        gives_states = task in (LIKELIEST, DRAW)
        masked = masked and not gives_states  # one plan serves states with and without a mask
        layer: _native.Layer = self._compile(
            ("layer", gives_states, masked, *options.items()),
            lambda: _native.Layer(self._network, gives_states, masked, settings(options)),
        )
        return layer

    def _arrays(self, params: Any, inputs: Any, outputs: Any, mask: Any, weights: Any) -> list[Any]:
        return [
            numbers(params, "params"),
            None if inputs is None else numbers(inputs, "inputs"),
            None if outputs is None else numbers(outputs, "outputs"),
            None if mask is None else numbers(mask, "mask") != 0,
            None if weights is None else numbers(weights, "weights"),
        ]

    def _run_layer(self, call: Call, operands: list[Any], options: Any) -> list[Array]:
        """Raises an error where the layer gives NaN."""
        params, inputs, outputs, mask = operands[:4]
        results = [np.empty(shape) for shape in call.result_shapes(params, inputs)]
        layer = self.layer(call.task, mask is not None, **options)
        layer.run(call.task, call.temperature, operands + results)
        if len(bad := np.flatnonzero(np.isnan(results[0][:, :1]))) > 0:
            if mask is None:  # which may hide any value
                self._blame(params if len(params) > 1 else params[0], inputs, outputs)
            # Whatever still fails with parameters of 0 is the fault of the clamps.
            layer.run(call.task, call.temperature, [np.zeros_like(params), *operands[1:], *results])
            if not np.isnan(results[0][bad[0], 0]):
                cause = "terms of H/T that add up to more than 1e300"
                if not np.isfinite(params).all():
                    cause = f"a parameter that is not finite, or {cause}"
            else:
                causes = ["clamps that leave only forbidden states"] * (self._network.other_counts()[1] > 0)
                if mask is not None or not causes:
                    causes.append("a value that its unit cannot take")
                cause = ", or ".join(causes)
            raise InputError(f"row {bad[0]} has {cause}")
        return results

    def states(
        self, given: tuple[Any, ...], temperature: float, seed: int | None, options: LayerOptions
    ) -> Array:
        """Draws if there is a seed, and otherwise the likeliest states."""
        settings(options, LayerOptions)
        task = LIKELIEST if seed is None else DRAW
        call, operands = self.widths.call(task, temperature, *self._arrays(*given)[:4])
        seeds = None
        if seed is not None:
            # The multiplier keeps the rows of one seed far from those of the next.
            first = np.uint64(_checked(seed) * 0x9E3779B97F4A7C15 % 2**64)
            seeds = (first + np.arange(call.rows, dtype=np.uint64))[:, None].view(np.uint32)
        return self._run_layer(call, [*operands, None, seeds], options)[0]

    def _evaluate_masked(
        self,
        task: int,
        arrays: list[Any],
        temperature: float,
        gradient: bool,
        input_gradient: bool,
        options: Any,
    ) -> Evaluation:
        call, operands = self.widths.call(task, temperature, *arrays[:4])
        weights = np.ones(call.rows) if arrays[4] is None else arrays[4]
        if not np.isfinite(weights).all() or (task == LOSS and (weights.min() < 0 or weights.max() == 0)):
            raise InputError("a row weight is not finite or, for loss, is negative or all are 0")
        if task == LOSS:
            weights = weights / weights.sum()
        call = call.with_gradients(len(operands[0]) if gradient else 0, input_gradient)
        values, by_param, by_input = self._run_layer(call, [*operands, weights[:, None], None], options)
        result = Evaluation(
            (float(weights @ values[:, 0]), by_param.reshape(arrays[0].shape if gradient else 0))
        )
        result.values, result.input_gradient = values[:, 0], by_input if input_gradient else None
        return result

    def evaluate(
        self,
        is_loss: bool,
        given: tuple[Any, ...],
        temperature: float,
        engine: Engine,
        seed: int,
        gradient: bool,
        input_gradient: bool,
        moments: bool,
        marginals: bool,
        options: KernelOptions,
    ) -> Evaluation:
        task = LOSS if is_loss else LOG_Z
        params, inputs, outputs, mask, weights = arrays = self._arrays(*given)
        if inputs is None and input_gradient:
            raise InputError(f"inputs must be given, with shape (rows, {self.widths.inputs})")
        rows = self.widths.count_rows(task, *arrays)
        if rows == 0:
            raise InputError("there are no rows")
        if mask is not None:
            if moments or marginals:
                asked = "moments" if moments else "marginals"
                raise UsageError(f"{asked}= cannot go with mask=; the gradient of log Z holds the same means")
            settings(options, KernelOptions)
            return self._evaluate_masked(
                task, arrays, temperature, gradient, input_gradient, {"engine": engine, **options}
            )

        seed = _checked(seed)
        kernel = self._kernel(params.ndim == 2, engine, options)
        values = np.empty(rows)
        by_param = np.empty(params.shape if gradient else 0)
        by_input = np.zeros((rows, self.widths.inputs)) if input_gradient else None
        means = correlations = None
        if moments:
            units, edges = self._network.counts()
            means, correlations = np.empty((rows, units)), np.empty((rows, edges))
        chances = np.empty((rows, self._state_total)) if marginals else None
        try:
            total = kernel.evaluate(
                is_loss,
                temperature,
                seed,
                rows,
                params,
                inputs,
                outputs,
                weights,
                values,
                by_param if gradient else None,
                by_input,
                means,
                correlations,
                chances,
            )
        except InputError:
            self._blame(
                params, *(None if each is None else np.atleast_2d(each) for each in (inputs, outputs))
            )
            raise
        result = Evaluation((total, by_param))
        result.values = values
        if input_gradient or moments or marginals:
            result.marginals = chances
            result.input_gradient, result.means, result.correlations = by_input, means, correlations
        return result
