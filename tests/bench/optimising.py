"""Times to the best known energies, beside a special-purpose annealer and dwave-samplers.

BMC_YARDSTICKS names the directory of that annealer. BMC_SEEDS lowers the number of seeds from 10.
"""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler, TabuSampler

from harness import PUBLIC_DATA, YARDSTICKS, Ratio, run, yardstick
from run_bmc import EXAMPLES, bmc

SEEDS = range(int(os.environ.get("BMC_SEEDS", "10")))
CASES = EXAMPLES.parent / "tests" / "cases"
TABU_SECONDS = 3

# The cut to reach, the seconds allowed, and the annealer's sweeps, temperatures and seconds as set by hand.
GSET: dict[str, tuple[int, float, tuple[int, float, float, float] | None]] = {
    "G1": (11624, 10, (500, 4, 0.8, 1)),
    "G43": (6660, 10, (1000, 2.5, 0.4, 1)),
    "G22": (13359, 20, (5000, 2.5, 0.4, 20)),
    "G14": (3064, 60, None),
    "G55": (10293, 10, None),
}


def median_seconds(title: str, seconds_for: Callable[[int], float], limit: float) -> float:
    """A seed that misses counts as taking the limit."""
    seconds = np.minimum([seconds_for(seed) for seed in SEEDS], limit)
    print(
        f"{title}: median {np.median(seconds):.4f} s, slowest {seconds.max():.4f} s, "
        f"{np.sum(seconds < limit)} of {len(SEEDS)} within {limit} s",
        flush=True,
    )
    return float(np.median(seconds))


def by_bmc(file: Path, target: float, limit: float, *options: str) -> float:
    def seconds_for(seed: int) -> float:
        goal = [f"--target={target}", f"--time-limit={limit}", "--threads=1", f"--seed={seed}"]
        found = bmc("map", file, *goal, *options)
        return found["seconds_to_best"] if found["energy"] <= target else np.inf

    return median_seconds(f"{file.stem}, bmc", seconds_for, limit)


def by_yardstick(scratch: Path, file: Path, cut: int, settings: tuple[int, float, float, float]) -> float:
    """Its time over its hits. The first hit comes later, since it anneals 64 replicas at once."""
    program = yardstick(scratch, "anneal.cpp")
    hits, spent = re.findall(
        r"hits (\d+)/\d+ cpu (\S+)", run(program, file, *settings[:3], cut, settings[3])
    )[0]
    seconds = float(spent) / max(int(hits), 1)
    print(f"{file.stem}, anneal.cpp: {seconds:.4f} s for each hit")
    return seconds


def by_annealing(name: str, edges: Any, target: float, settings: tuple[int, float, float, float]) -> float:
    """The better of dwave-samplers' own schedule and the annealer's, as time over hits."""
    bqm = dimod.BinaryQuadraticModel.from_ising({}, {(a, b): weight for a, b, weight in edges})
    by_hand = {"beta_schedule_type": "custom", "beta_schedule": 1 / np.linspace(*settings[1:3], settings[0])}
    best = np.inf
    for schedule in ({}, by_hand):
        start = time.perf_counter()
        found = SimulatedAnnealingSampler().sample(bqm, num_reads=10 * len(SEEDS), seed=1, **schedule)
        best = min(best, (time.perf_counter() - start) / max(np.sum(found.record.energy <= target), 1))
    print(f"{name}, dwave-samplers' annealing: {best:.3f} s for each hit")
    return best


def by_tabu(file: Path, bqm: Any, target: float) -> float:
    def seconds_for(seed: int) -> float:
        start = time.perf_counter()
        found = TabuSampler().sample(bqm, timeout=1000 * TABU_SECONDS, energy_threshold=target, seed=seed)
        return time.perf_counter() - start if found.first.energy <= target else np.inf

    return median_seconds(f"{file.stem}, dwave-samplers' tabu", seconds_for, TABU_SECONDS)


def max_cuts(scratch: Path, folder: Path) -> list[Ratio]:
    ratios = []
    for name, (cut, limit, settings) in GSET.items():
        edges = np.loadtxt(folder / f"{name}.txt", int, skiprows=1)
        file = scratch / f"{name}.mc"
        np.savetxt(file, edges, "%d", header=f"{edges[:, :2].max()} {len(edges)}", comments="")
        target = edges[:, 2].sum() - 2 * cut
        ours = by_bmc(file, target, limit)
        if settings and YARDSTICKS:
            ratios.append(
                Ratio(f"best cut of {name}", "anneal.cpp", by_yardstick(scratch, file, cut, settings) / ours)
            )
        if settings and name != "G22":
            ratios.append(
                Ratio(
                    f"best cut of {name}",
                    "dwave-samplers",
                    by_annealing(name, edges, target, settings) / ours,
                )
            )
    return ratios


def optimising(scratch: Path) -> list[Ratio]:
    ratios = []
    problems = [(CASES / "assignment.coo", "BINARY", -11986.0), (CASES / "planted.coo", "SPIN", -15.4648)]
    if PUBLIC_DATA:
        folder = PUBLIC_DATA / "spin-glass"
        ratios += max_cuts(scratch, folder)
        by_bmc(folder / "chimera2048_001.coo", -3336.7733, 20, "--units=bipolar")
        negated = np.loadtxt(folder / "bqp250_1.qubo", comments=("c", "p")) * [1, 1, -1]
        np.savetxt(scratch / "bqp250_1.coo", negated, "%d", header="vartype=BINARY")
        problems.append((scratch / "bqp250_1.coo", "BINARY", -45607))
    for file, vartype, target in problems:
        bqm = dimod.BinaryQuadraticModel(vartype)
        for a, b, bias in np.loadtxt(file):
            bqm.add_linear(a, bias) if a == b else bqm.add_quadratic(a, b, bias)
        ours = by_bmc(file, target, 10)
        ratios.append(Ratio(f"optimum of {file.stem}", "dwave-samplers", by_tabu(file, bqm, target) / ours))
    return ratios
