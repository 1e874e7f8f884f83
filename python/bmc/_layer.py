"""What NumPy, JAX and PyTorch share of a layer: the shapes of its arguments, and what a call asks for.

Nothing here reads an array's values, so it also runs while a library traces.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from bmc.errors import InputError

LOG_Z, LOSS, LIKELIEST, DRAW = range(4)  # as in compiler/layer/layer.hpp


class Call(NamedTuple):
    """Its operands are params, inputs, outputs, mask, weights and seeds, as matrices or None.

    An array with fewer rows than the call stands for equal runs of consecutive rows.
    """

    task: int
    temperature: float
    rows: int
    columns: int  # of each row's result
    gradient_rows: int = 0
    input_gradient: bool = False

    def result_shapes(self, params: Any, inputs: Any) -> list[tuple[int, int]]:
        """Of the results, the gradient and the input gradient. One that is not asked for has no rows."""
        by_input = (self.rows, inputs.shape[1]) if self.input_gradient else (0, 0)
        return [(self.rows, self.columns), (self.gradient_rows, params.shape[1]), by_input]

    def with_gradients(self, gradient_rows: int, input_gradient: bool) -> "Call":
        return Call(self.task, self.temperature, self.rows, self.columns, gradient_rows, input_gradient)

    def for_gradient_alone(self, gradient_rows: int) -> "Call":
        """It passes over rows whose weights are 0."""
        return Call(self.task, self.temperature, self.rows, 0, gradient_rows)


def shared_gradient(plain_sum: Any, cotangent: Any, weighted_sum: Callable[[Any], Any]) -> Any:
    """The backward pass for shared parameters, whose forward pass kept the plain sum of the rows' gradients.

    After a sum or a mean, that only needs scaling, and the second call finds nothing to do.
    """
    common = cotangent[:1].sum() * (cotangent == cotangent[:1]).all()
    return common * plain_sum + weighted_sum(cotangent - common)


class Widths(NamedTuple):
    params: int
    inputs: int
    outputs: int
    units: int
    needs_inputs: bool

    def count_rows(
        self, task: int, params: Any, inputs: Any, outputs: Any, mask: Any, weights: Any = None
    ) -> int:
        """Checks the shapes. A vector is one row, except that a vector of parameters serves all rows."""
        if inputs is None and self.needs_inputs:
            raise InputError(f"inputs must be given, with shape (rows, {self.inputs})")
        if outputs is None and task == LOSS and self.outputs > 0:
            raise InputError(f"outputs must be given, with shape (rows, {self.outputs})")
        shape = params.shape
        if len(shape) not in (1, 2) or shape[-1] != self.params:
            raise InputError(
                f"params must have shape ({self.params},) or (rows, {self.params}), not {tuple(shape)}"
            )
        sizes = [("params", shape[0])] if len(shape) == 2 else []
        if inputs is not None:
            sizes.append(("inputs", _rows_of("inputs", inputs.shape, self.inputs, self.inputs)))
        if outputs is not None:
            sizes.append(("outputs", _rows_of("outputs", outputs.shape, self.outputs, self.outputs)))
        if mask is not None:
            sizes.append(("mask", _rows_of("mask", mask.shape, self.outputs, self.units)))
        if weights is not None:
            if weights.ndim != 1:
                raise InputError(f"weights must have shape (rows,), not {weights.shape}")
            sizes.append(("weights", len(weights)))
        rows: int = sizes[0][1] if sizes else 1
        for _, size in sizes:
            if size != rows:
                found = ", ".join(f"{name} has {count}" for name, count in sizes)
                raise InputError(f"the numbers of rows differ: {found}")
        return rows

    def call(self, task: int, temperature: float, *arrays: Any) -> tuple[Call, list[Any]]:
        """Checks params, inputs, outputs and mask, and makes each a matrix."""
        columns = 1 if task in (LOG_Z, LOSS) else self.units
        call = Call(task, temperature, self.count_rows(task, *arrays), columns)
        return call, [array if array is None or array.ndim == 2 else array[None] for array in arrays]


def _rows_of(name: str, shape: Any, width: int, other_width: int) -> Any:
    if len(shape) not in (1, 2) or (shape[-1] != width and shape[-1] != other_width):
        other = "" if other_width == width else f" or (rows, {other_width})"
        raise InputError(f"{name} must have shape (rows, {width}){other}, not {tuple(shape)}")
    return shape[0] if len(shape) == 2 else 1
