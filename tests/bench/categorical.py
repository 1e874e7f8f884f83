"""Networks with many states: UAI models beside pyAgrum, and a tagger's chain beside `lax.scan`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyagrum

import bmc
from harness import PUBLIC_DATA, Ratio, best_seconds, geometric_mean
from layers import race
from tables import attempt

MODELS = ["Promedus_11", "Promedus_24", "Pedigree_11", "CSP_12", "ObjectDetection_11", "Alchemy_11"]
LENGTH, TAGS, ROWS = 50, 20, 256


def evidence_of(model: Path) -> dict[str, int]:
    numbers = [int(word) for word in Path(f"{model}.evid").read_text().split()][1:]
    return {f"x{variable}": state for variable, state in zip(numbers[::2], numbers[1::2], strict=True)}


def by_pyagrum(model: Path) -> tuple[float, list[float]]:
    words = iter(model.read_text().split()[1:])
    sizes = [int(next(words)) for _ in range(int(next(words)))]
    scopes = [[int(next(words)) for _ in range(int(next(words)))] for _ in range(int(next(words)))]
    tables: dict[tuple[int, ...], np.ndarray] = {}
    for scope in scopes:
        table = np.array([float(next(words)) for _ in range(int(next(words)))])
        table = table.reshape([sizes[variable] for variable in scope]).transpose(np.argsort(scope))
        # pyAgrum takes one factor for each scope, and does not rescale its products.
        tables[tuple(sorted(scope))] = tables.get(tuple(sorted(scope)), 1) * table / table.max()
    field = pyagrum.MarkovRandomField()
    for variable, size in enumerate(sizes):
        field.add(pyagrum.RangeVariable(f"x{variable}", "", 0, size - 1))
    for units, table in tables.items():
        factor = field.addFactor([f"x{variable}" for variable in units])
        factor[:] = table.transpose([units.index(int(name[1:])) for name in reversed(factor.names)]).copy()
    best = np.inf
    for _ in range(3):
        start = time.perf_counter()
        inference = pyagrum.ShaferShenoyMRFInference(field)
        inference.setNumberOfThreads(1)
        inference.setEvidence(evidence_of(model))
        inference.makeInference()
        chances = [inference.posterior(f"x{variable}").tolist() for variable in range(len(sizes))]
        best = min(best, time.perf_counter() - start)
        if best > 5:
            break
    return best, list(np.concatenate(chances))


def on_uai(path: Path) -> tuple[float, float] | None:
    """pyAgrum's time over bmc's, once its kernel is compiled and with planning and compiling."""
    model, clamp = bmc.load(path), evidence_of(path)
    first = best_seconds(lambda: model.infer(clamp), 1)
    later = best_seconds(lambda: model.infer(clamp))
    print(f"{path.stem:20} bmc {later:.4f} s, its first call {first:.2f} s", end=", ", flush=True)
    found = attempt(by_pyagrum, (path,), 120)
    if found is None:
        print("pyAgrum ran out of memory or time")
        return None
    np.testing.assert_allclose(
        found[1], np.concatenate(list(model.infer(clamp).marginals.values())), atol=1e-6
    )
    print(f"pyAgrum {found[0]:.3f} s")
    return found[0] / later, found[0] / first


def uai_ratios() -> list[Ratio]:
    if PUBLIC_DATA is None:
        print("UAI models skipped: BMC_PUBLIC_DATA is not set")
        return []
    found = [on_uai(PUBLIC_DATA / "uai" / f"{name}.uai") for name in MODELS]
    later, first = zip(*filter(None, found), strict=True)
    return [
        Ratio("general UAI marginals, geometric mean", "pyAgrum", geometric_mean(list(later))),
        Ratio("general UAI marginals, least", "pyAgrum", min(later)),
        Ratio("general UAI marginals, first call, geometric mean", "pyAgrum", geometric_mean(list(first))),
    ]


def chain(declarations: str, at_each_tag: str, move: str) -> bmc.Model:
    return bmc.parse(f"""
        output s[{LENGTH}] of {TAGS}; {declarations}
        for i in 0..{LENGTH} {{ for j in 0..{TAGS} {{
          {at_each_tag}
          if i > 0 {{ for k in 0..{TAGS} {{ s[i - 1]:j -- s[i]:k {move} }} }}
        }} }}""")


def tagger_ratios() -> list[Ratio]:
    """The loss, and its gradient by the moves between tags and by the scores of each row's tags."""
    import jax
    import jax.numpy as jnp

    import bmc.jax

    def in_logs(moves: Any, scores: Any) -> Any:
        def step(sums: Any, each: Any) -> Any:
            move, score = each if moves.ndim > 2 else (moves, each)
            return jax.nn.logsumexp(sums[..., None] + move, 1) + score, None

        steps = (moves, scores[1:]) if moves.ndim > 2 else scores[1:]
        return jax.nn.logsumexp(jax.lax.scan(step, scores[0], steps)[0], 1)

    def in_products(moves: Any, scores: Any) -> Any:
        """With every exp and log outside the loop. Large scores overflow it in float32."""

        def step(chances: Any, each: Any) -> Any:
            carried = (chances[..., None] * each[0]).sum(1) if moves.ndim > 2 else chances @ factors
            weights = carried * (each[1] if moves.ndim > 2 else each)
            return weights / weights.sum(1, keepdims=True), weights.sum(1)

        factors, weights = jnp.exp(moves), jnp.exp(scores)
        steps = (factors, weights[1:]) if moves.ndim > 2 else weights[1:]
        return jnp.log(jax.lax.scan(step, weights[0], steps)[1]).sum(0)

    random = np.random.default_rng(0)
    tags = random.integers(TAGS, size=(ROWS, LENGTH))
    rows, places = np.arange(ROWS)[:, None], np.arange(LENGTH)

    def peer(log_z: Callable) -> Callable:
        def loss(moves: Any, scores: Any) -> Any:
            own = (rows, places[:-1]) if moves.ndim > 2 else ()
            exponent = moves[(*own, tags[:, :-1], tags[:, 1:])].sum(1) + scores[rows, places, tags].sum(1)
            return log_z(moves.swapaxes(0, 1) if own else moves, scores.swapaxes(0, 1)) - exponent

        return loss

    def compare(title: str, ours: Callable, shapes: list[tuple[int, ...]], split: Callable) -> list[Ratio]:
        """`split` gives a peer its moves and scores from arrays of those shapes."""
        given = jax.device_put([random.normal(size=shape).astype("f") for shape in shapes])

        def prepare(loss: Callable) -> Callable:
            compiled = jax.jit(jax.value_and_grad(lambda arrays: loss(*arrays).mean()))
            return lambda: jax.tree.leaves(jax.block_until_ready(compiled(given)))

        peers = {
            name: prepare(lambda *arrays, log_z=log_z: peer(log_z)(*split(*arrays)))
            for name, log_z in (("lax.scan in logs", in_logs), ("lax.scan in products", in_products))
        }
        return [Ratio(title, name, times) for name, times in race(title, prepare(ours), peers).items()]

    shared = chain(
        f"input real score[{LENGTH}][{TAGS}]; param move[{TAGS}][{TAGS}]",
        "score[i][j] -- s[i]:j = 1 fixed; bias s[i]:j = 0 fixed",
        "= move[j][k]",
    )
    own = chain("", "bias s[i]:j", "")
    outputs, first_score = tags.astype("f"), (LENGTH - 1) * TAGS**2
    return compare(
        "tagger, shared moves",
        lambda moves, scores: bmc.jax.loss(shared, moves, scores, outputs),
        [(TAGS**2,), (ROWS, LENGTH * TAGS)],
        lambda moves, scores: (moves.reshape(TAGS, TAGS), scores.reshape(ROWS, LENGTH, TAGS)),
    ) + compare(
        "tagger, each row's own moves",
        lambda params: bmc.jax.loss(own, params, None, outputs),
        [(ROWS, len(own.params))],
        lambda params: (
            params[:, :first_score].reshape(ROWS, LENGTH - 1, TAGS, TAGS),
            params[:, first_score:].reshape(ROWS, LENGTH, TAGS),
        ),
    )


def categorical(_scratch: Path) -> list[Ratio]:
    return uai_ratios() + tagger_ratios()
