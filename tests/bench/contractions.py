"""Exact queries on wide networks, beside cotengra and two hand-written programs, each for one narrow job.

BMC_MODELS picks models by name, with commas between. BMC_YARDSTICKS names the directory of those programs.
"""

import json
import os
import re
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cotengra
import dimod
import networkx as nx
import numpy as np
from threadpoolctl import threadpool_limits

import bmc
from harness import PUBLIC_DATA, YARDSTICKS, Ratio, Result, run, timed, yardstick
from run_bmc import BMC

PLANNING_SECONDS = 5
MOST_TENSORS_SEARCHED = 5000  # the clock is read only between trials, which take too long beyond this
LARGEST_TENSOR = 2**27
RBM_SIDE = 20


class Terms(NamedTuple):
    """-H = constant + fields·s + s·weights·s for spins s. The weights are upper triangular."""

    weights: np.ndarray
    fields: np.ndarray
    constant: float = 0.0

    def model(self) -> bmc.Model:
        """It lacks the constant."""
        return bmc.from_weights(self.weights, self.fields)


def glass(graph: nx.Graph, deviation: float = 1.0) -> Terms:
    random = np.random.default_rng(0)
    edges = np.triu(nx.to_numpy_array(graph, sorted(graph)))
    return Terms(edges * random.normal(0, deviation, edges.shape), random.normal(0, deviation, len(edges)))


def public(path: str, **options: str) -> Terms | None:
    if PUBLIC_DATA is None:
        return None
    with tempfile.TemporaryDirectory() as directory:
        converted = Path(directory, "model.json")
        bmc.load(PUBLIC_DATA / path, **options).save(converted)
        bqm = dimod.BinaryQuadraticModel.from_serializable(json.loads(converted.read_text()))
    fields, (rows, columns, values), offset = bqm.spin.to_numpy_vectors(list(bqm.variables))
    weights = np.zeros((len(fields), len(fields)))
    weights[np.minimum(rows, columns), np.maximum(rows, columns)] = -values
    return Terms(weights, -fields, -offset)


def warm_seconds(job: Callable[[], Result]) -> tuple[float, float, Result]:
    """The time of the first call, the best time after it, and the result."""
    result, first = timed(job)
    return first, min(timed(job)[1] for _ in range(5 if first < 2 else 1)), result


def require_agreement(peer: str, theirs: float, ours: float) -> None:
    # The yardsticks print six decimals.
    if not abs(theirs - ours) < 1e-6:
        raise RuntimeError(f"{peer} gives {theirs}, but bmc gives {ours}")


def by_cotengra(terms: Terms, order: list[int], log_z: float) -> float | None:
    """Each edge is a tensor, with a share of the fields at its ends. Each unit is an index.

    Returns the time of the quickest path.
    """
    edges = np.argwhere(terms.weights)
    shares = terms.fields / np.bincount(edges.ravel())
    spin = np.array([-1.0, 1.0])
    # Scaling by the known answer spares cotengra from guarding against overflow.
    tensors = [
        np.exp(
            terms.weights[a, b] * np.outer(spin, spin)
            + np.add.outer(shares[a] * spin, shares[b] * spin)
            - log_z / len(edges)
        )
        for a, b in edges
    ]
    indices = [tuple(map(cotengra.get_symbol, edge)) for edge in edges.tolist()]
    network = (indices, (), {index: 2 for edge in indices for index in edge})

    def own_path(*methods: str) -> cotengra.ContractionTree:
        return cotengra.HyperOptimizer(
            methods=list(methods),
            max_time=PLANNING_SECONDS,
            max_repeats=10**6,
            minimize="combo",
            reconf_opts={},
            parallel=False,
        ).search(*network)

    def given_path() -> cotengra.ContractionTree:
        tree = cotengra.ContractionTree.from_path(*network, edge_path=list(map(cotengra.get_symbol, order)))
        return tree.subtree_reconfigure(minimize="combo")

    # A short search finds no usable path for some models, so cotengra also gets bmc's order.
    plans = {"bmc's order": given_path}
    if len(edges) <= MOST_TENSORS_SEARCHED:
        plans["a path by partitions"] = partial(own_path, "greedy", "kahypar")
        plans["a random-greedy path"] = partial(own_path, "random-greedy")
    times = []
    for title, plan in plans.items():
        with warnings.catch_warnings(action="ignore"):
            tree, planning = timed(plan)
        outcome = f"not run, with a tensor of {tree.max_size():.2g} entries"
        if tree.max_size() <= LARGEST_TENSOR:
            _, seconds, scaled = warm_seconds(partial(tree.contract, tensors))
            require_agreement("cotengra", log_z + np.log(scaled), log_z)
            times.append(seconds)
            outcome = f"{seconds:.4f} s"
        products = tree.contraction_cost()
        print(f"  cotengra on {title}  {outcome}; planning {planning:.1f} s, {products:.2g} products")
    return min(times, default=None)


def order_of(model: bmc.Model, scratch: Path) -> list[int]:
    model.save(scratch / "model.bm")
    explained = run(BMC, "explain", scratch / "model.bm", "--engine", "exact")
    return list(
        map(model.unit_names.index, re.search("^Order: (.*)", explained, re.MULTILINE)[1].split(", "))
    )


def by_yardstick(scratch: Path, command: str, numbers: list[float], expected: float) -> float:
    program, given = yardstick(scratch, *command.split()), scratch / "yardstick.txt"
    given.write_text(" ".join(map(str, numbers)))
    answer, _, seconds = min((run(program, given).split() for _ in range(3)), key=lambda out: float(out[2]))
    require_agreement(command, float(answer), expected)
    print(f"  {command}  {float(seconds):.4f} s")
    return float(seconds)


def grid_numbers(terms: Terms) -> list[float]:
    units = len(terms.fields)
    side = round(units**0.5)
    right, down = (np.pad(np.diagonal(terms.weights, step), (0, step)) for step in (1, side))
    return [side, 0, *np.column_stack([terms.fields, right, down]).ravel()]


def by_rbm_yardstick(scratch: Path, terms: Terms) -> float:
    """It takes 20 units on each side, so its time is scaled to the number of units on the longer side."""
    part = Terms(terms.weights[: 2 * RBM_SIDE, : 2 * RBM_SIDE], terms.fields[: 2 * RBM_SIDE])
    numbers = [0, *part.fields, *part.weights[:RBM_SIDE, RBM_SIDE:].ravel()]
    seconds = by_yardstick(scratch, "rbm.cpp", numbers, part.model().log_z(gradient=False).total)
    return seconds * (len(terms.fields) - RBM_SIDE) / RBM_SIDE


def compare(name: str, terms: Terms, shape: str, scratch: Path) -> list[Ratio]:
    model = terms.model()
    verdict, planning = timed(model.check, engine="exact")
    first, alone, result = warm_seconds(lambda: model.log_z(gradient=False))
    print(f"{name}: width {verdict.width}, log Z {result.total + terms.constant:.6f}")
    compiling = max(0, first - alone - planning)
    print(f"  bmc  {alone:.4f} s; planning {planning:.2f} s, compiling {compiling:.2f} s")

    queries = {
        "marginals": model.infer,
        "moments": partial(model.infer, moments=True),
        "1,000 draws": partial(model.sample, 1000),
        "map": model.map,
    }
    times, answers = {}, {}
    for title, query in queries.items():
        first, times[title], answers[title] = warm_seconds(partial(query, engine="exact"))
        print(
            f"  {title}  {times[title]:.4f} s, {times[title] / alone:.1f} times log Z; at first {first:.2f} s"
        )
    require_agreement("infer", answers["marginals"].log_z, result.total)

    ratios = []
    if seconds := by_cotengra(terms, order_of(model, scratch), result.total):
        ratios.append(Ratio(f"log Z of {name}", "cotengra", seconds / alone))
    if YARDSTICKS and shape == "grid":
        seconds = by_yardstick(scratch, "grid.cpp", grid_numbers(terms), result.total)
        ratios.append(Ratio(f"log Z of {name}", "a transfer matrix", seconds / alone))
        seconds = by_yardstick(scratch, "grid.cpp -DMX", grid_numbers(terms), -answers["map"].energy)
        ratios.append(Ratio(f"map of {name}", "a transfer matrix", seconds / times["map"]))
    if YARDSTICKS and shape == "rbm":
        ratios.append(Ratio(f"log Z of {name}", "a loop for RBMs", by_rbm_yardstick(scratch, terms) / alone))
    return ratios


# Each with the shape that a yardstick can take, if any.
MODELS: dict[str, tuple[str, Callable[[], Terms | None]]] = {
    "Grids_15": ("grid", lambda: public("uai/Grids_15.uai")),
    "glass22": ("grid", lambda: glass(nx.grid_2d_graph(22, 22))),
    "glass24": ("grid", lambda: glass(nx.grid_2d_graph(24, 24))),
    "DBN_11": ("rbm", lambda: public("uai/DBN_11.uai")),
    "rbm784": ("rbm", lambda: glass(nx.complete_bipartite_graph(RBM_SIDE, 784), 0.1)),
    "chimera128": ("", lambda: public("spin-glass/chimera128_001.coo", units="bipolar")),
    "lattice5": ("", lambda: glass(nx.grid_graph([5, 5, 5]))),
    "regular140": ("", lambda: glass(nx.random_regular_graph(3, 140, seed=2))),
    "regular160": ("", lambda: glass(nx.random_regular_graph(3, 160, seed=1))),
    "regular180": ("", lambda: glass(nx.random_regular_graph(3, 180, seed=1))),
}

# Too wide for any whole table. Each with its published least energy and number of ground states, if any.
GLASSES = {"chimera512_001": (-846.96, None), "chimera512_J124_001": (-2309, 1152)}


def prove(name: str, data: Path) -> None:
    model = bmc.load(data / f"spin-glass/{name}.coo", units="bipolar")
    with warnings.catch_warnings(action="ignore", category=bmc.Note):
        found, seconds = timed(model.map, engine="exact")
    energy, count = GLASSES[name]
    # The first file gives its weights to six decimals.
    if abs(found.energy - energy) > 1e-3 or count not in (None, found.ground_states):
        raise RuntimeError(f"{name} has {found.ground_states} ground states at {found.energy}")
    print(f"{name}: map  {seconds:.0f} s; {found.ground_states} ground states at {found.energy:.6f}")


def contractions(scratch: Path) -> list[Ratio]:
    known = [*MODELS, *GLASSES]
    names = os.environ["BMC_MODELS"].split(",") if os.environ.get("BMC_MODELS") else known
    if unknown := set(names) - set(known):
        raise SystemExit(f"unknown model {', '.join(unknown)}; choose among {', '.join(known)}")
    ratios = []
    for name in names:
        if name in GLASSES and PUBLIC_DATA:
            prove(name, PUBLIC_DATA)
            continue
        shape, make = MODELS.get(name, ("", lambda: None))
        if (terms := make()) is None:
            print(f"{name}: skipped, since BMC_PUBLIC_DATA is not set")
            continue
        # OpenBLAS starts its threads on import, before the benchmarks keep to one core.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=bmc.Note):
            ratios += compare(name, terms, shape, scratch)
    return ratios
