"""log Z and its gradient on the series-parallel networks, beside scalar C++ and beside JAX."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from harness import PROGRAMS, Kernel, Ratio, best_seconds, geometric_mean, run

SIZES = {32: 16384, 256: 2048, 4096: 256}
INPUTS = 4


def scalar(_scratch: Path) -> list[Ratio]:
    report = run(PROGRAMS / "kernel_bench")
    print(report)
    cases = re.findall(r"\n\n(.+)\n(?s:.*?)geometric mean: (.+)", report)
    return [Ratio(f"log Z + gradient, {title}", "scalar C++", float(mean)) for title, mean in cases]


def jax_function(units: int) -> Callable:
    """Removes the units from last to first, all those of one level at a time."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    text = (PROGRAMS / f"sp{units}.bm").read_text()
    edges = sorted((int(a), int(b)) for a, b in re.findall(r"s\[(\d+)\] -- s\[(\d+)\]", text))
    slot = {edge: units + index for index, edge in enumerate(edges)}
    zero, sink = units + len(edges), units + len(edges) + 1
    earlier = defaultdict(list)
    for a, b in edges:
        earlier[b].append(a)
    level, steps = [0] * units, defaultdict(list)
    for unit in reversed(range(units)):
        arms = earlier[unit]
        reads = [unit, *(slot[a, unit] for a in arms), zero, zero][:3]
        writes = [*arms, slot.get(tuple(arms), sink), sink, sink][:3]
        steps[level[unit]].append(reads + writes)
        for a in arms:
            level[a] = max(level[a], level[unit] + 1)

    def log_z(params: jax.Array, inputs: jax.Array) -> jax.Array:
        from_inputs, weights, biases = jnp.split(params, [INPUTS * units, INPUTS * units + len(edges)])
        fields = biases[:, None] + from_inputs.reshape(INPUTS, units).T @ inputs.T
        rest = jnp.broadcast_to(jnp.append(weights, jnp.zeros(2))[:, None], (len(edges) + 2, len(inputs)))
        couplings, total = jnp.concatenate([fields, rest]), 0.0
        for _, batch in sorted(steps.items()):
            table = np.array(batch).T
            h, a, b = couplings[table[:3]]
            pp, pm, mp, mm = (jnp.logaddexp(x, -x) for x in (h + a + b, h + a - b, h - a + b, h - a - b))
            total += jnp.sum(pp + pm + mp + mm) / 4
            gains = jnp.stack([pp + pm - mp - mm, pp - pm + mp - mm, pp - pm - mp + mm]) / 4
            couplings = couplings.at[table[3:]].add(gains)
        return total

    compiled = jax.jit(jax.value_and_grad(log_z))
    return lambda params, inputs: jax.block_until_ready(compiled(params, inputs))


def beside_jax_at(units: int, rows: int) -> float:
    kernel = Kernel(PROGRAMS / "any", f"sp{units}")
    random = np.random.default_rng(1)
    params, inputs = random.normal(0, 0.5, kernel.size("param_count")), random.normal(0, 1, (rows, INPUTS))
    total, gradient = np.zeros(1), np.zeros_like(params)
    peer = jax_function(units)
    their_total, their_gradient = peer(params, inputs)  # this first call compiles
    ours = best_seconds(
        lambda: kernel.log_z(rows, params=params, inputs=inputs, total=total, gradient=gradient), 30
    )
    theirs = best_seconds(lambda: peer(params, inputs))
    np.testing.assert_allclose(total[0], their_total, rtol=1e-10)
    np.testing.assert_allclose(gradient, their_gradient, atol=1e-7)
    print(
        f"{units:5} units: JAX {1e9 * theirs / units / rows:.0f} ns, bmc {1e9 * ours / units / rows:.2f} ns"
    )
    return theirs / ours


def jax(_scratch: Path) -> list[Ratio]:
    return [
        Ratio(
            "log Z + gradient, shared parameters",
            "JAX",
            geometric_mean([beside_jax_at(*size) for size in SIZES.items()]),
        )
    ]


def dense(_scratch: Path) -> list[Ratio]:
    """The loss and gradient of a chain with dense inputs, beside only their layer's two products."""
    import bmc

    ratios = []
    for inputs, outputs in ((72, 6), (300, 100), (784, 10)):
        chain = f"for i in 1..{outputs} {{ y[i - 1] -- y[i] }}"
        model = bmc.parse(f"input real x[{inputs}]; output y[{outputs}]; x -- y; {chain}")
        times = [beside_products(model, rows) for rows in (512, 4096)]
        ratios.append(
            Ratio(
                f"loss + gradient, {inputs} inputs to {outputs} outputs",
                "NumPy's two products",
                geometric_mean(times),
            )
        )
    return ratios


def beside_products(model: Any, rows: int) -> float:
    random = np.random.default_rng(0)
    params = random.normal(0, 0.05, len(model.params))
    x, y = (
        random.normal(size=(rows, len(model.input_names))),
        random.choice([-1.0, 1.0], (rows, len(model.output_names))),
    )
    weights = params[: x.shape[1] * y.shape[1]].reshape(x.shape[1], -1)
    fields, gradient = np.empty_like(y), np.empty_like(weights)
    jobs = (
        lambda: model.loss(params, x, y),
        lambda: (np.matmul(x, weights, out=fields), np.matmul(x.T, y, out=gradient)),
    )
    with threadpool_limits(1):
        ours, theirs = np.min([[best_seconds(job) for job in jobs] for _ in range(10)], axis=0)
    print(f"{weights.shape}, {rows} rows: NumPy {1e6 * theirs:.0f}, bmc {1e6 * ours:.0f} microseconds")
    return theirs / ours


def calls(_scratch: Path) -> list[Ratio]:
    """A whole Python call on one row of a tiny network, whose kernel takes next to nothing."""
    import bmc

    model = bmc.parse("input real x; output a, b; x -- a; a -- b")
    arguments = (np.ones(4), np.ones((1, 1)), np.ones((1, 2)))
    for name, call in {
        "loss with its gradient": lambda: model.loss(*arguments),
        "predict": lambda: model.predict(arguments[1]),
        "score": lambda: model.score([[1, 1, 1]]),
        "infer": lambda: model.infer("x=1"),
        "sample": lambda: model.sample(1, "x=1"),
        "map": lambda: model.map("x=1"),
    }.items():
        seconds = best_seconds(lambda call=call: [call() for _ in range(1000)], 20) / 1000
        print(f"model.{name}: {seconds * 1e6:.1f} microseconds")
    return []
