"""The peer of `bmc train`: SciPy's L-BFGS on JAX, for the tree in which unit i joins unit (i - 1) // 2.

Like bmc, it reduces the data to their moments first. Prints the final loss.
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from scipy.optimize import minimize

jax.config.update("jax_enable_x64", True)
spins = 2.0 * np.loadtxt(sys.argv[1], delimiter=",", dtype=np.int8) - 1
units = spins.shape[1]
parents = (np.arange(1, units) - 1) // 2
moments = np.concatenate([(spins[:, 1:] * spins[:, parents]).mean(0), spins.mean(0)])


def loss(params: jax.Array) -> jax.Array:
    weights, fields, log_z = params[: units - 1], params[units - 1 :], 0.0
    for depth in reversed(range(1, units.bit_length())):
        level = np.arange(2**depth - 1, min(2 ** (depth + 1) - 1, units))
        on, off = (
            jnp.logaddexp(x, -x)
            for x in (fields[level] + weights[level - 1], fields[level] - weights[level - 1])
        )
        log_z += jnp.sum(on + off) / 2
        fields = fields.at[parents[level - 1]].add((on - off) / 2)
    return log_z + jnp.logaddexp(fields[0], -fields[0]) - params @ moments


options = {"ftol": 1e-12, "gtol": 1e-7}
print(
    minimize(
        jax.jit(jax.value_and_grad(loss)),
        np.zeros_like(moments),
        jac=True,
        method="L-BFGS-B",
        options=options,
    ).fun
)
