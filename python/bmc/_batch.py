"""log Z and the loss over arrays of rows: checks their shapes, and calls a kernel compiled on first use."""

import threading

import numpy as np

from bmc import _native
from bmc._options import Engine, flags
from bmc._tables import is_frame, numbers, source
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
        self._kernels: dict[tuple[bool, Engine, int], _native.Kernel] = {}
        self._compiling = threading.Lock()

    def cells(self, table: _native.Source, with_outputs: bool, merged: bool) -> tuple[Array, Array, Array]:
        rows, cells, weights = _native.arrays(self._network, table, with_outputs, merged)
        inputs, outputs = np.hsplit(cells.reshape(rows, -1), [len(self._inputs)])
        return np.ascontiguousarray(inputs), np.ascontiguousarray(outputs), weights

    def _rows_of(self, value: object, name: str, columns: list[str]) -> Array:
        array = numbers(value, name)
        if array.ndim not in (1, 2) or array.shape[-1] != len(columns):
            raise InputError(f"{name} must have shape (rows, {len(columns)}), not {array.shape}")
        return array if array.ndim == 2 else array[np.newaxis]

    def _from_frames(self, inputs: object, outputs: object) -> tuple[object, object]:
        if is_frame(inputs):
            inputs = self.cells(source(inputs, "inputs", self._inputs), False, False)[0]  # type: ignore[arg-type]
        if is_frame(outputs):
            # A network of the outputs alone needs no columns for the inputs.
            table = source(outputs, "outputs", self._outputs)  # type: ignore[arg-type]
            rows, cells, _ = _native.arrays(self._network.outputs_alone(), table, True, False)
            outputs = cells.reshape(rows, -1)
        return inputs, outputs

    def _kernel(self, key: tuple[bool, Engine, int]) -> _native.Kernel:
        with self._compiling:
            if key not in self._kernels:
                self._kernels[key] = _native.Kernel(
                    self._network, key[0], flags({"engine": key[1], "seed": key[2]})
                )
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
    ) -> Evaluation:
        params = numbers(given_params, "params")
        count = self._param_count
        if params.ndim not in (1, 2) or params.shape[-1] != count:
            raise InputError(f"params must have shape ({count},) or (rows, {count}), not {params.shape}")
        sizes = {"params": len(params)} if params.ndim == 2 else {}
        if hasattr(given_inputs, "columns") or hasattr(given_outputs, "columns"):
            given_inputs, given_outputs = self._from_frames(given_inputs, given_outputs)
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

        key = (params.ndim == 2, engine, seed)
        kernel = self._kernels.get(key) or self._kernel(key)
        values = np.empty(rows)
        by_param = np.empty(params.shape if gradient else 0)
        by_input = np.zeros((rows, len(self._inputs))) if input_gradient else None
        means = correlations = None
        if moments:
            units, edges = self._network.counts()
            means, correlations = np.empty((rows, units)), np.empty((rows, edges))
        total = kernel.evaluate(
            is_loss,
            temperature,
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
        result = Evaluation((total, by_param))
        result.values = values
        if input_gradient or moments:
            result.input_gradient, result.means, result.correlations = by_input, means, correlations
        return result
