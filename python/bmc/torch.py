"""An exact Boltzmann layer for PyTorch.

Its functions work under `torch.compile`, and `log_z` and `loss` have first derivatives by autograd. They
compute in float64 on the CPU, and answer in the type and on the device of `params`. A row with a bad value
gets NaN.
"""

from typing import Any

import numpy as np
import torch

from bmc._batch import Batch
from bmc._layer import DRAW, LIKELIEST, LOG_Z, LOSS, Call, shared_gradient
from bmc.model import Model

__all__ = ["draw", "likeliest", "log_z", "loss"]

_PLAIN = (type(None), torch.Tensor, torch.nn.Parameter)


def log_z(
    model: Model, params: Any = None, inputs: Any = None, outputs: Any = None, *, mask: Any = None
) -> Any:
    """log Z of each row, with the arguments of `Model.log_z`. It has derivatives by params and inputs."""
    return _answer(model, LOG_Z, params, inputs, outputs, mask).squeeze(1)


def loss(
    model: Model, params: Any = None, inputs: Any = None, outputs: Any = None, *, mask: Any = None
) -> Any:
    """-ln p of each row, with the arguments of `Model.loss`. It has derivatives by params and inputs."""
    return _answer(model, LOSS, params, inputs, outputs, mask).squeeze(1)


def likeliest(
    model: Model, params: Any = None, inputs: Any = None, outputs: Any = None, *, mask: Any = None
) -> Any:
    """Each row's state of least energy, as from `Model.likeliest`."""
    return _answer(model, LIKELIEST, params, inputs, outputs, mask).detach()


def draw(
    model: Model,
    params: Any = None,
    inputs: Any = None,
    outputs: Any = None,
    *,
    mask: Any = None,
    generator: Any = None,
) -> Any:
    """One exact draw for each row, as from `Model.draw`. A `generator` must be the CPU's."""
    return _answer(model, DRAW, params, inputs, outputs, mask, generator).detach()


def _answer(
    model: Model, task: int, params: Any, inputs: Any, outputs: Any, mask: Any, generator: Any = None
) -> Any:
    batch = model._batch
    given = (model.params if params is None else params, inputs, outputs)
    if not all(each is None or isinstance(each, (torch.Tensor, np.ndarray)) for each in given):
        given = batch.without_labels(*given)
    params, inputs, outputs = map(_tensor, given)
    call, operands = batch.widths.call(
        task,
        model.temperature,
        _readable("params", params),
        _readable("inputs", inputs),
        _readable("outputs", outputs),
        None if mask is None else _tensor(mask).bool(),
    )
    seeds = None
    if task == DRAW:
        source = {} if generator is None else {"generator": generator}  # torch.compile mistakes a None
        seeds = torch.randint(2**32, (call.rows, 2), device="cpu", **source).to(torch.uint32)
    elif task != LIKELIEST and torch.is_grad_enabled():
        by_inputs = inputs is not None and inputs.requires_grad
        call = call.with_gradients(operands[0].shape[0] if params.requires_grad else 0, by_inputs)
    results = _layer(*operands, None, seeds, batch.number, *call)[0]
    return results.to(params.dtype) if params.dtype == torch.float16 else results


def _tensor(array: Any) -> Any:
    return array if array is None or isinstance(array, torch.Tensor) else torch.asarray(array, copy=True)


def _readable(name: str, tensor: Any) -> Any:
    if tensor is None or tensor.dtype in (torch.float32, torch.float64, torch.bfloat16):
        return tensor
    if tensor.is_complex():
        raise TypeError(f"{name} must hold real numbers, not {tensor.dtype}")
    return tensor.float()


def _empty_results(*arguments: Any, device: Any = None) -> Any:
    params, inputs = arguments[:2]
    shapes = Call(*arguments[7:]).result_shapes(params, inputs)
    like = params, params, params if inputs is None else inputs
    return tuple(each.new_empty(shape, device=device) for each, shape in zip(like, shapes, strict=True))


def _in_numpy(tensor: Any) -> Any:
    if tensor is None:
        return None
    if tensor.dtype == torch.bfloat16:
        tensor = tensor.view(torch.uint16)
    return tensor.contiguous().numpy(force=True)


def _run(*arguments: Any) -> Any:
    operands, (number, task, temperature) = arguments[:6], arguments[6:9]
    results = _empty_results(*arguments, device="cpu")
    layer = Batch.numbered(number).layer(task, masked=operands[3] is not None)
    layer.run(task, temperature, [_in_numpy(each) for each in (*operands, *results)])
    return results if operands[0].is_cpu else tuple(each.to(operands[0].device) for each in results)


def _remember(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.batch, ctx.call = Batch.numbered(inputs[6]), Call(*inputs[7:])
    ctx.is_shared = inputs[0].shape[0] != ctx.call.rows
    ctx.save_for_backward(*output[1:], *(inputs[:4] if ctx.is_shared else ()))
    ctx.set_materialize_grads(False)


def _backward(ctx: Any, cotangent: Any, *second_order: Any) -> Any:
    if any(each is not None for each in second_order):
        raise NotImplementedError("bmc.torch has only first derivatives")
    by_params, by_inputs = (needed and cotangent is not None for needed in ctx.needs_input_grad[:2])
    gradient, input_gradient, *operands = ctx.saved_tensors

    def weighted_sum(weights: Any) -> Any:
        return _layer(*operands, weights, None, ctx.batch.number, *ctx.call.for_gradient_alone(1))[1]

    if by_params:
        gradient = (
            shared_gradient(gradient, cotangent, weighted_sum) if ctx.is_shared else gradient * cotangent
        )
    return gradient if by_params else None, input_gradient * cotangent if by_inputs else None, *[None] * 11


def _forward(ctx: Any, *arguments: Any) -> Any:
    results = _run(*arguments)
    _remember(ctx, arguments, results)
    return results


class _Eager(torch.autograd.Function):
    forward = staticmethod(_forward)
    backward = staticmethod(_backward)


def _layer(*arguments: Any) -> Any:
    """Where nothing traces, this goes round the dispatcher, which takes longer than a small batch."""
    is_plain = all(type(each) in _PLAIN for each in arguments[:6])
    return (_Eager.apply if is_plain and not torch.compiler.is_compiling() else torch.ops.bmc.layer)(
        *arguments
    )


# Its arguments are a call's operands, the number of the model's Batch, and the fields of the Call.
torch.library.define(
    "bmc::layer",
    "(Tensor params, Tensor? inputs, Tensor? outputs, Tensor? mask, Tensor? weights, Tensor? seeds, "
    "int batch, int task, float temperature, SymInt rows, int columns, SymInt gradient_rows, "
    "bool input_gradient) -> (Tensor, Tensor, Tensor)",
)
torch.library.impl("bmc::layer", "default", _run)
torch.library.register_fake("bmc::layer", _empty_results)
torch.library.register_autograd("bmc::layer", _backward, setup_context=_remember)
