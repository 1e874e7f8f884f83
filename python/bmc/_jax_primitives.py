"""A layer's call as a primitive of JAX, with its rules for compiling, batching and differentiating.

An operand that is absent is a matrix with no rows.
"""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from bmc import _native
from bmc._batch import Batch
from bmc._layer import LOG_Z, LOSS, Call, shared_gradient

_layer = Primitive("bmc_layer")
_layer.multiple_results = True

# The change in each row's value for a change in shared parameters. It is a primitive so that its transpose
# needs no gradient for each row. Its operands are the layer's first four, the summed gradient and the change.
_slope = Primitive("bmc_slope")


def layer(batch: Batch, call: Call, operands: Sequence[Any]) -> Any:
    """Returns the results, the gradient and the input gradient."""
    absent = np.zeros((0, 0), np.float32)
    return _layer.bind(*(absent if each is None else each for each in operands), batch=batch, call=call)


def _result_types(*operands: Any, batch: Batch, call: Call) -> list[Any]:
    params, inputs = operands[:2]
    dtypes = params.dtype, params.dtype, inputs.dtype
    pairs = zip(call.result_shapes(params, inputs), dtypes, strict=True)
    return [params.update(shape=shape, dtype=dtype, weak_type=False) for shape, dtype in pairs]


def _results_of(operands: Sequence[Any], batch: Batch, call: Call) -> Any:
    return _result_types(*map(jax.typeof, operands), batch=batch, call=call)


def _compiled(batch: Batch, call: Call, operands: Sequence[Any]) -> _native.Layer:
    return batch.layer(call.task, masked=operands[3].shape[0] > 0)


def _on_host(*operands: Any, batch: Batch, call: Call) -> list[Any]:
    results = [np.empty(each.shape, each.dtype) for each in _results_of(operands, batch, call)]
    arrays = [np.ascontiguousarray(each) for each in (*operands, *results)]
    bits = [each.view(np.uint16) if each.dtype == jnp.bfloat16 else each for each in arrays]
    _compiled(batch, call, operands).run(call.task, call.temperature, bits)
    return results


def _call_back(*operands: Any, batch: Batch, call: Call) -> Any:
    """For devices other than the CPU, and for a bmc that was built without XLA's header."""
    _compiled(batch, call, operands)  # so that a network that is too wide is refused now
    types = _results_of(operands, batch, call)
    return jax.pure_callback(partial(_on_host, batch=batch, call=call), types, *operands)


def _lower_for_cpu(context: Any, *operands: Any, batch: Batch, call: Call) -> Any:
    compiled = _compiled(batch, call, context.avals_in)
    context.module_context.add_keepalive(compiled)
    return jax.ffi.ffi_lowering("bmc_layer")(
        context,
        *operands,
        handle=np.int64(compiled.xla_handle()),
        task=np.int64(call.task),
        temperature=np.float64(call.temperature),
    )


def _as_more_rows(operands: Sequence[Any], axes: Sequence[Any], *, batch: Batch, call: Call) -> Any:
    size = next(each.shape[axis] for each, axis in zip(operands, axes, strict=True) if axis is not None)

    def stacked(operand: Any, axis: int | None) -> Any:
        if axis is None:
            return operand if len(operand) <= 1 else jnp.tile(operand, (size, 1))
        operand = jnp.moveaxis(operand, axis, 0)
        return operand.reshape(size * operand.shape[1], operand.shape[2])

    longer = call._replace(rows=size * call.rows, gradient_rows=size * call.gradient_rows)
    operands = list(map(stacked, operands, axes))
    results = layer(batch, longer, operands)
    shapes = call.result_shapes(*operands[:2])
    return [each.reshape(size, *shape) for each, shape in zip(results, shapes, strict=True)], [0] * 3


def _refuse_second_derivatives(*_arguments: Any, **_options: Any) -> Any:
    raise NotImplementedError("bmc.jax has only first derivatives")


def _change(gradient: Any, tangent: Any) -> Any:
    """Of each row's value, from each row's gradient."""
    if len(tangent) not in (1, len(gradient)):
        tangent = jnp.repeat(tangent, len(gradient) // len(tangent), axis=0)
    return (gradient * tangent).sum(1, keepdims=True)


def _differentiate(operands: Sequence[Any], tangents: Sequence[Any], *, batch: Batch, call: Call) -> Any:
    by_params, by_inputs = (not isinstance(each, ad.Zero) and each.size > 0 for each in tangents[:2])
    if (call.gradient_rows > 0 or call.input_gradient) and (by_params or by_inputs):
        _refuse_second_derivatives()
    types = _results_of(operands, batch, call)
    changes: list[Any] = [ad.Zero(each) for each in types]
    if call.task not in (LOG_Z, LOSS) or not (by_params or by_inputs):
        return layer(batch, call, operands), changes
    params = operands[0]
    forward = call.with_gradients(len(params) if by_params else 0, by_inputs)
    values, gradient, input_gradient = layer(batch, forward, operands)
    parts = [_change(input_gradient, tangents[1]).astype(values.dtype)] if by_inputs else []
    if by_params and len(params) == call.rows:
        parts.append(_change(gradient, tangents[0]))
    elif by_params:
        parts.append(_slope.bind(*operands[:4], gradient, tangents[0], batch=batch, call=call))
    changes[0] = reduce(jnp.add, parts)
    return [values, *(jnp.zeros(each.shape, each.dtype) for each in types[1:])], changes


def _slope_by_rows(*operands: Any, batch: Batch, call: Call) -> Any:
    gradient = layer(batch, call.for_gradient_alone(call.rows), [*operands[:4], None, None])[1]
    return _change(gradient, operands[5])


def _batch_slope(operands: Sequence[Any], axes: Sequence[Any], **options: Any) -> Any:
    return jax.vmap(partial(_slope_by_rows, **options), tuple(axes))(*operands), 0


def _transpose_slope(cotangent: Any, *operands: Any, batch: Batch, call: Call) -> list[Any]:
    def weighted_sum(weights: Any) -> Any:
        return layer(batch, call.for_gradient_alone(len(operands[0])), [*operands[:4], weights, None])[1]

    is_zero = isinstance(cotangent, ad.Zero)
    return [None] * 5 + [None if is_zero else shared_gradient(operands[4], cotangent, weighted_sum)]


_layer.def_abstract_eval(_result_types)
_layer.def_impl(lambda *operands, **options: list(map(jnp.asarray, _on_host(*operands, **options))))
mlir.register_lowering(_layer, mlir.lower_fun(_call_back))
if (_handler := _native.xla_handler()) is not None:
    jax.ffi.register_ffi_target("bmc_layer", _handler)
    mlir.register_lowering(_layer, _lower_for_cpu, platform="cpu")
batching.primitive_batchers[_layer] = _as_more_rows
ad.primitive_jvps[_layer] = _differentiate

_slope.def_abstract_eval(lambda *operands, **options: _result_types(*operands, **options)[0])
_slope.def_impl(_slope_by_rows)
mlir.register_lowering(_slope, mlir.lower_fun(_slope_by_rows, multiple_results=False))
batching.primitive_batchers[_slope] = _batch_slope
ad.primitive_jvps[_slope] = _refuse_second_derivatives
ad.primitive_transposes[_slope] = _transpose_slope
