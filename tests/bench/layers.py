"""bmc.jax and bmc.torch beside a chain written in each library, and likeliest states beside NumPy's Viterbi.

A row's parameters are the weights between its +-1 outputs, and then their biases.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import bmc
from harness import Ratio, best_seconds, geometric_mean

SIZES = [(50, 256), (64, 1024), (64, 4096)]
SMALL = [(50, 1), (50, 32)]
SHAPES = {
    "tree": "output s[63]; for i in 0..31 { s[i] -- s[2 * i + 1..2 * i + 3] }",
    "ladder": "output s[64]; for i in 0..32 { s[2*i] -- s[2*i + 1] }; for i in 2..64 { s[i - 2] -- s[i] }",
}
ROUNDS = 40


def chain(length: int) -> bmc.Model:
    return bmc.parse(f"output s[{length}]; for i in 1..{length} {{ s[i - 1] -- s[i] }}")


def arguments(model: bmc.Model, rows: int, shared: bool = False) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    params = random.normal(size=len(model.params) if shared else (rows, len(model.params)))
    return params.astype("f"), random.choice([-1, 1], (rows, len(model.output_names))).astype("f")


def exponent(params: Any, outputs: Any) -> Any:
    edges = outputs.shape[1] - 1
    return (params[..., :edges] * outputs[:, 1:] * outputs[:, :-1]).sum(1) + (
        params[..., edges:] * outputs
    ).sum(1)


def by_position(params: Any) -> tuple[Any, Any]:
    columns = params.T if params.ndim == 2 else params
    return columns[: len(columns) // 2], columns[len(columns) // 2 :]


def in_logs(library: Any, scan: Callable, params: Any) -> Any:
    """The forward algorithm, as most people write it."""

    def step(carry: Any, weight: Any, bias: Any) -> Any:
        off, on = carry
        return (
            library.logaddexp(off + weight, on - weight) - bias,
            library.logaddexp(off - weight, on + weight) + bias,
        ), None

    weights, biases = by_position(params)
    return library.logaddexp(*scan(step, (-biases[0], biases[0]), weights, biases[1:])[0])


def in_odds(library: Any, scan: Callable, params: Any) -> Any:
    """The same with every exp and log outside the loop. Large fields overflow it in float32."""

    def step(odds: Any, coupling: Any, field: Any) -> Any:
        mass = coupling + odds
        return field * (1 + coupling * odds) / mass, mass

    weights, biases = by_position(params)
    couplings, fields = by_position(library.exp(2 * params))
    odds, masses = scan(step, fields[0], couplings, fields[1:])
    return library.log(masses).sum(0) + library.log1p(odds) - params.sum(-1)


def race(title: str, ours: Callable, peers: dict[str, Callable]) -> dict[str, float]:
    """Each job gives a value and a gradient. They take turns, so that a busy moment favours none."""
    jobs = {"bmc": ours} | peers
    answers = {name: [np.asarray(each) for each in job()] for name, job in jobs.items()}
    for name in peers:
        for theirs, mine in zip(answers[name], answers["bmc"], strict=True):
            np.testing.assert_allclose(theirs, mine, rtol=0, atol=2e-4 * abs(mine).max(), err_msg=name)
    turns = [[best_seconds(job, ROUNDS // 5) for job in jobs.values()] for _ in range(5)]
    seconds = dict(zip(jobs, np.min(turns, axis=0), strict=True))
    print(
        f"{title}: "
        + ", ".join(f"{name} {1e6 * each:.0f}" for name, each in seconds.items())
        + " microseconds"
    )
    return {name: seconds[name] / seconds["bmc"] for name in peers}


def compare(library: str, prepare: Callable, loss: Callable, peers: dict[str, Callable]) -> list[Ratio]:
    """`prepare` turns a function of params and outputs into a job. A peer gives log Z from params."""

    def on_chain(length: int, rows: int, shared: bool = False) -> dict[str, float]:
        model = chain(length)
        given = arguments(model, rows, shared)
        return race(
            f"{library}, chain of {length}, {rows} rows{', shared parameters' if shared else ''}",
            prepare(lambda params, outputs: loss(model, params, None, outputs), *given),
            {
                name: prepare(
                    lambda params, outputs, peer=peer: peer(params) - exponent(params, outputs), *given
                )
                for name, peer in peers.items()
            },
        )

    found = [on_chain(*size) for size in SIZES]
    for size in SMALL:
        on_chain(*size)
    on_chain(*SIZES[-1], shared=True)

    def alone(title: str, model: bmc.Model, params: np.ndarray, outputs: np.ndarray, **mask: Any) -> None:
        job = prepare(
            lambda params, outputs, **mask: loss(model, params, None, outputs, **mask),
            params,
            outputs,
            **mask,
        )
        race(f"{library}, {title}, {len(outputs)} rows", job, {})

    for name, source in SHAPES.items():
        alone(name, model := bmc.parse(source), *arguments(model, 1024))
    params, outputs = arguments(model := chain(64), 1024)
    random = np.random.default_rng(1)
    alone(
        "chain with missing cells",
        model,
        params,
        np.where(random.random(outputs.shape) < 0.2, np.nan, outputs),
    )
    alone(
        "chain with a mask", model, params, outputs, mask=np.arange(64) <= random.integers(64, size=(1024, 1))
    )
    return [
        Ratio(f"loss + gradient of a chain, {library}", name, geometric_mean([each[name] for each in found]))
        for name in peers
    ]


def mean_in_jax(loss: Callable, *arrays: np.ndarray, **mask: np.ndarray) -> Callable:
    import jax

    compiled = jax.jit(jax.value_and_grad(lambda *given, **mask: loss(*given, **mask).mean()))
    arrays, mask = jax.device_put((arrays, mask))
    return lambda: jax.block_until_ready(compiled(*arrays, **mask))


def through_jax() -> list[Ratio]:
    import jax
    import jax.numpy as jnp

    import bmc.jax

    def scan(step: Callable, carry: Any, *columns: Any) -> Any:
        return jax.lax.scan(lambda carry, each: step(carry, *each), carry, columns)

    peers = {"lax.scan in logs": partial(in_logs, jnp, scan), "lax.scan in odds": partial(in_odds, jnp, scan)}
    return compare("bmc.jax", mean_in_jax, bmc.jax.loss, peers)


def through_torch() -> list[Ratio]:
    import torch
    import torch_struct

    import bmc.torch

    torch.set_num_threads(1)

    def scan(step: Callable, carry: Any, *columns: Any) -> Any:
        kept = []
        for each in zip(*(column.contiguous().unbind() for column in columns), strict=True):
            carry, result = step(carry, *each)
            kept.append(result)
        return carry, None if kept[0] is None else torch.stack(kept)

    def by_torch_struct(params: Any) -> Any:
        weights, biases = (each.T[..., None, None] for each in by_position(torch.atleast_2d(params)))
        earlier, later = torch.tensor([[-1.0, 1]]), torch.tensor([[-1.0], [1]])
        first = torch.nn.functional.pad(biases[:, :1] * earlier, (0, 0, 0, 0, 0, weights.shape[1] - 1))
        return torch_struct.LinearChain().sum(weights * (earlier * later) + biases[:, 1:] * later + first)

    def prepare(loss: Callable, params: Any, outputs: Any, **mask: Any) -> Callable:
        params, outputs = torch.tensor(params, requires_grad=True), torch.tensor(outputs)
        mask = {name: torch.tensor(array) for name, array in mask.items()}

        def job() -> Any:
            mean = loss(params, outputs, **mask).mean()
            return mean.detach(), *torch.autograd.grad(mean, params)

        return job

    peers = {
        "a loop in logs": partial(in_logs, torch, scan),
        "a loop in odds": partial(in_odds, torch, scan),
        "torch-struct": by_torch_struct,
    }
    return compare("bmc.torch", prepare, bmc.torch.loss, peers)


def viterbi(params: np.ndarray) -> np.ndarray:
    """With two states, it need carry only the lead of on over off."""
    weights, biases = by_position(np.ascontiguousarray(params.T).T)
    fields, reach, signs = biases.copy(), abs(weights), np.sign(weights)
    for at in range(len(weights)):
        fields[at + 1] += signs[at] * np.minimum(np.maximum(fields[at], -reach[at]), reach[at])
    states = np.empty_like(fields)
    states[-1] = np.sign(fields[-1])
    for at in reversed(range(len(weights))):
        states[at] = np.sign(fields[at] + weights[at] * states[at + 1])
    return states.T


def decoding() -> list[Ratio]:
    found = []
    for length, rows in SIZES + SMALL:
        model = chain(length)
        params = arguments(model, rows)[0].astype(float)
        likeliest, peer, draw = (
            lambda job=job, params=params: [job(params)] for job in (model.likeliest, viterbi, model.draw)
        )
        found.append(race(f"likeliest, chain of {length}, {rows} rows", likeliest, {"NumPy": peer})["NumPy"])
        race(f"draw, chain of {length}, {rows} rows", draw, {})
    return [Ratio("likeliest states of a chain", "Viterbi in NumPy", geometric_mean(found[: len(SIZES)]))]


def layers(_scratch: Path) -> list[Ratio]:
    return decoding() + through_jax() + through_torch()
