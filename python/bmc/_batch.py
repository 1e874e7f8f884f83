"""log Z and the loss over arrays of rows: checks their shapes, and calls a kernel compiled on first use."""

import threading
from typing import Any

import numpy as np

from bmc import _native
from bmc._options import Engine, KernelOptions, Settings, settings
from bmc._tables import in_order, is_frame, is_series, numbers, source
from bmc.errors import InputError
from bmc.results import Array, Evaluation


class Batch:
    """It depends on a network's structure alone, so models that differ only in their values share one."""

    def __init__(self, network: _native.Network) -> None:
        self._network = network
        self._inputs = network.input_names()
        self._outputs = network.output_names()
        self._param_count = len(network.values())
        self._needs_inputs = bool(self._inputs) and not network.is_joint()
        self._kernels: dict[tuple[object, ...], _native.Kernel] = {}
        self._compiling = threading.Lock()

    def cells(
        self, table: _native.Source, with_outputs: bool, merged: bool, how: Settings
    ) -> tuple[Array, Array, Array]:
        rows, cells, weights = _native.arrays(self._network, table, with_outputs, merged, how)
        inputs, outputs = np.hsplit(cells.reshape(rows, -1), [len(self._inputs)])
        return np.ascontiguousarray(inputs), np.ascontiguousarray(outputs), weights

    def _rows_of(self, value: object, name: str, columns: list[str]) -> Array:
        array = numbers(value, name)
        if array.ndim not in (1, 2) or array.shape[-1] != len(columns):
            raise InputError(f"{name} must have shape (rows, {len(columns)}), not {array.shape}")
        return array if array.ndim == 2 else array[np.newaxis]

    def without_labels(self, params: Any, inputs: Any, outputs: Any) -> tuple[Any, Any, Any]:
        """Reads pandas objects by name. A series is one row, unless it is named after the only column."""

        def table(value: Any, name: str, columns: list[str]) -> _native.Source:
            if is_series(value):
                value = value.to_frame() if [str(value.name)] == columns else value.to_frame().T
            return source(value, name, columns)

        if is_frame(inputs) or is_series(inputs):
            inputs = self.cells(table(inputs, "inputs", self._inputs), False, False, [])[0]
        if is_frame(outputs) or is_series(outputs):
            alone = self._network.outputs_alone()
            rows, cells, _ = _native.arrays(alone, table(outputs, "outputs", self._outputs), True, False, [])
            outputs = cells.reshape(rows, -1)
        return in_order(params, self._network.param_names, "params"), inputs, outputs

    def _blame(self, params: Array, inputs: Array | None, outputs: Array | None) -> None:
        """The kernel says only which array is wrong. This finds the entry."""
        off, real = self._network.off_value(), np.array(self._network.are_real_inputs(), bool)
        for what, array, names, allowed, rule in (
            ("params", params, self._network.param_names(), np.isfinite, "finite"),
            (
                "inputs",
                inputs,
                self._inputs,
                lambda a: np.isin(a, [off, 1]) | (real & np.isfinite(a)),
                f"{off:g} or 1, or finite if it is real",
            ),
            (
                "outputs",
                outputs,
                self._outputs,
                lambda a: np.isin(a, [off, 1]) | np.isnan(a),
                f"{off:g}, 1 or NaN",
            ),
        ):
            if array is not None and len(wrong := np.argwhere(~allowed(array))) > 0:
                place = wrong[0].tolist()
                advice = "" if what == "params" else "; Model.arrays recodes a table"
                found = f"{what}{place} is {array[tuple(place)]:g}"
                raise InputError(f"{found}, but '{names[place[-1]]}' must be {rule}{advice}") from None

    def _kernel(self, per_row: bool, engine: Engine, options: KernelOptions) -> _native.Kernel:
        key = (per_row, engine, *options.items())
        if key not in self._kernels:
            with self._compiling:
                if key not in self._kernels:
                    how = settings({"engine": engine}) + settings(options, KernelOptions)
                    self._kernels[key] = _native.Kernel(self._network, per_row, how)
        return self._kernels[key]

    def evaluate(
        self,
        is_loss: bool,
        given_params: object,
        given_inputs: object,
        given_outputs: object,
        given_weights: object,
        temperature: float,
        engine: Engine,
        seed: int,
        gradient: bool,
        input_gradient: bool,
        moments: bool,
        options: KernelOptions,
    ) -> Evaluation:
        if hasattr(given_params, "iloc") or hasattr(given_inputs, "iloc") or hasattr(given_outputs, "iloc"):
            given_params, given_inputs, given_outputs = self.without_labels(
                given_params, given_inputs, given_outputs
            )
        params = numbers(given_params, "params")
        count = self._param_count
        if params.ndim not in (1, 2) or params.shape[-1] != count:
            raise InputError(f"params must have shape ({count},) or (rows, {count}), not {params.shape}")
        sizes = {"params": len(params)} if params.ndim == 2 else {}
        inputs = outputs = weights = None
        if given_inputs is not None:
            inputs = self._rows_of(given_inputs, "inputs", self._inputs)
            sizes["inputs"] = len(inputs)
        elif self._needs_inputs or input_gradient:
            raise InputError(f"inputs must be given, with shape (rows, {len(self._inputs)})")
        if given_outputs is not None:
            outputs = self._rows_of(given_outputs, "outputs", self._outputs)
            sizes["outputs"] = len(outputs)
        elif is_loss and self._outputs:
            raise InputError(f"outputs must be given, with shape (rows, {len(self._outputs)})")
        if given_weights is not None:
            weights = numbers(given_weights, "weights")
            if weights.ndim != 1:
                raise InputError(f"weights must have shape (rows,), not {weights.shape}")
            sizes["weights"] = len(weights)
        counts = set(sizes.values()) or {1}
        rows = counts.pop()
        if counts:
            raise InputError(
                "the numbers of rows differ: " + ", ".join(f"{name} has {n}" for name, n in sizes.items())
            )
        if rows == 0:
            raise InputError("there are no rows")

        if type(seed) is not int or not 0 <= seed < 2**63:  # the full check is too slow for every call
            seed = _native.read_seed(settings({"seed": seed}))
        kernel = self._kernel(params.ndim == 2, engine, options)
        values = np.empty(rows)
        by_param = np.empty(params.shape if gradient else 0)
        by_input = np.zeros((rows, len(self._inputs))) if input_gradient else None
        means = correlations = None
        if moments:
            units, edges = self._network.counts()
            means, correlations = np.empty((rows, units)), np.empty((rows, edges))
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
            )
        except InputError:
            self._blame(params, inputs, outputs)
            raise
        result = Evaluation((total, by_param))
        result.values = values
        if input_gradient or moments:
            result.input_gradient, result.means, result.correlations = by_input, means, correlations
        return result
