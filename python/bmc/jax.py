"""An exact Boltzmann layer for JAX.

Its functions work under `jit` and `vmap`, and `log_z` and `loss` have first derivatives in both modes. They
compute in float64, and answer in the type of `params`. A row with a bad value gets NaN.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bmc._batch import Batch
from bmc._jax_primitives import layer
from bmc._layer import DRAW, LIKELIEST, LOG_Z, LOSS
from bmc.model import Model

__all__ = ["draw", "likeliest", "log_z", "loss"]


def log_z(
    model: Model, params: Any = None, inputs: Any = None, outputs: Any = None, *, mask: Any = None
) -> Any:
    """log Z of each row, with the arguments of `Model.log_z`. It has derivatives by params and inputs."""
    return _answer(model, LOG_Z, params, inputs, outputs, mask)


def loss(
    model: Model, params: Any = None, inputs: Any = None, outputs: Any = None, *, mask: Any = None
) -> Any:
    """-ln p of each row, with the arguments of `Model.loss`. It has derivatives by params and inputs."""
    return _answer(model, LOSS, params, inputs, outputs, mask)


def likeliest(
    model: Model, params: Any = None, inputs: Any = None, outputs: Any = None, *, mask: Any = None
) -> Any:
    """Each row's state of least energy, as from `Model.likeliest`."""
    return _answer(model, LIKELIEST, params, inputs, outputs, mask)


def draw(
    model: Model, params: Any = None, inputs: Any = None, outputs: Any = None, *, mask: Any = None, key: Any
) -> Any:
    """One exact draw for each row, as from `Model.draw`."""
    return _answer(model, DRAW, params, inputs, outputs, mask, key)


def _answer(
    model: Model, task: int, params: Any, inputs: Any, outputs: Any, mask: Any, key: Any = None
) -> Any:
    given = model._batch.without_labels(model.params if params is None else params, inputs, outputs)
    arrays = [
        array if array is None or isinstance(array, (jax.Array, np.ndarray)) else jnp.asarray(array)
        for array in (*given, mask)
    ]
    return _traced(model._batch, task, model.temperature, *arrays, key)


# Under jit, an eager call finds its program in JAX's cache.
@partial(jax.jit, static_argnums=(0, 1, 2))
def _traced(
    batch: Batch, task: int, temperature: float, params: Any, inputs: Any, outputs: Any, mask: Any, key: Any
) -> Any:
    call, (params, inputs, outputs, mask) = batch.widths.call(
        task, temperature, params, inputs, outputs, mask
    )
    operands = [
        _readable("params", params),
        _readable("inputs", inputs),
        _readable("outputs", outputs),
        None if mask is None else mask.astype(bool),
        None,
        None if key is None else jax.random.bits(key, (call.rows, 2), jnp.uint32),
    ]
    # Under shard_map, params and inputs must vary over every axis that any operand does, so that their
    # gradients are summed over it. Adding this empty sum tells JAX so, and XLA then removes it.
    zero = sum(jax.lax.stop_gradient(each[:0]).sum().astype(bool) for each in operands if each is not None)
    operands[:2] = [None if each is None else each + jnp.astype(zero, each.dtype) for each in operands[:2]]
    results = layer(batch, call, operands)[0].astype(jnp.result_type(params, float))
    return results[:, 0] if task in (LOG_Z, LOSS) else results


def _readable(name: str, array: Any) -> Any:
    if array is None or array.dtype in (jnp.float64, jnp.float32, jnp.bfloat16):
        return array
    if jnp.iscomplexobj(array):
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    return array.astype(jnp.result_type(float))
