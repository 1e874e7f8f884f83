"""An exact Boltzmann layer for JAX: log Z and the loss of each row, differentiable once.

They work under `jit`, `grad` and `vmap`, on the CPU, and compute in float64 whatever JAX's precision.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bmc.errors import InputError
from bmc.model import Model

__all__ = ["log_z", "loss"]


def log_z(model: Model, params: Any = None, inputs: Any = None, outputs: Any = None) -> Any:
    """log Z of each row, with the arguments of `Model.log_z`. It has derivatives by params and inputs."""
    return _layer(model, False, params, inputs, outputs)


def loss(model: Model, params: Any = None, inputs: Any = None, outputs: Any = None) -> Any:
    """-ln p of each row, with the arguments of `Model.loss`. It has derivatives by params and inputs."""
    if outputs is None:
        raise InputError("outputs must be given")
    return _layer(model, True, params, inputs, outputs)


def _count_rows(model: Model, params: Any, inputs: Any, outputs: Any) -> int:
    """Shapes are checked while tracing, where an error is still a plain Python one."""
    rows = set()
    for name, array, names in (
        ("params", params, model.param_names),
        ("inputs", inputs, model.input_names),
        ("outputs", outputs, model.output_names),
    ):
        if array is None:
            continue
        if array.ndim not in (1, 2) or array.shape[-1] != len(names):
            raise InputError(
                f"{name} must have shape ({len(names)},) or (rows, {len(names)}), not {array.shape}"
            )
        if array.ndim == 2 or name != "params":
            rows.add(array.shape[0] if array.ndim == 2 else 1)
    if len(rows) > 1:
        raise InputError(f"the numbers of rows differ: {sorted(rows)}")
    return int(rows.pop()) if rows else 1


def _layer(model: Model, is_loss: bool, params: Any, inputs: Any, outputs: Any) -> Any:
    def floating(array: Any) -> Any:
        return None if array is None else 1.0 * jnp.asarray(array)

    if inputs is None and model.input_names and not model.is_joint:
        raise InputError("inputs must be given")
    arrays = model._batch.without_labels(model.params if params is None else params, inputs, outputs)
    params, inputs, outputs = map(floating, arrays)
    rows = _count_rows(model, params, inputs, outputs)
    temperature = model.temperature

    def values_on_host(params: Any, inputs: Any, outputs: Any) -> Any:
        quantity = model.loss if is_loss else model.log_z
        return quantity(params, inputs, outputs, temperature=temperature, gradient=False).values.astype(
            params.dtype
        )

    def slopes_on_host(params: Any, inputs: Any, outputs: Any, cotangent: Any) -> Any:
        # A cotangent may have any sign, which only log Z's row weights can carry.
        phases = (
            [(-1, inputs, outputs), (1, None if model.is_joint else inputs, None)]
            if is_loss
            else [(1, inputs, outputs)]
        )
        by_param, by_input = np.zeros(params.shape), np.zeros((rows, len(model.input_names)))
        for sign, given, clamped in phases:
            weights = sign * np.asarray(cotangent, np.float64)
            if given is None and clamped is None and params.ndim == 1:
                weights = weights.sum(keepdims=True)
            result = model.log_z(
                params, given, clamped, weights, temperature=temperature, input_gradient=given is not None
            )
            by_param += result.gradient
            by_input += 0 if result.input_gradient is None else result.input_gradient
        return by_param.astype(params.dtype), None if inputs is None else by_input.reshape(
            inputs.shape
        ).astype(inputs.dtype)

    def values(*arrays: Any) -> Any:
        shape = jnp.empty(rows, arrays[0].dtype)
        return jax.pure_callback(values_on_host, shape, *arrays, vmap_method="sequential")

    def slopes(arrays: Any, cotangent: Any) -> Any:
        return *jax.pure_callback(
            slopes_on_host, arrays[:2], *arrays, cotangent, vmap_method="sequential"
        ), None

    layer: Any = jax.custom_vjp(values)
    layer.defvjp(lambda *arrays: (values(*arrays), arrays), slopes)
    return layer(params, inputs, outputs)
