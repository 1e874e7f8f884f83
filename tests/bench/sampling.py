"""Spin updates a second, beside dwave-samplers' simulated annealing on the same schedule."""

from pathlib import Path

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler

from harness import PROGRAMS, PUBLIC_DATA, Ratio, best_seconds, run

CHAINS = 32
SWEEPS = 1000


def compare(title: str, file: Path) -> Ratio:
    couplings = {(int(a), int(b)): weight for a, b, weight in np.loadtxt(file, skiprows=1)}
    bqm = dimod.BinaryQuadraticModel.from_ising({}, couplings)
    results = []
    schedule = {"num_reads": CHAINS, "num_sweeps": SWEEPS, "beta_range": (0.1, 3), "seed": 1}
    theirs = best_seconds(lambda: results.append(SimulatedAnnealingSampler().sample(bqm, **schedule)), 3)
    ours, energy = min(
        tuple(map(float, run(PROGRAMS / "sweep_bench", file, SWEEPS).split())) for _ in range(5)
    )
    np.testing.assert_allclose(energy, results[0].record.energy.mean(), rtol=0.01)
    updates = CHAINS * SWEEPS * len(bqm)
    print(f"{title}: dwave {1e9 * theirs / updates:.1f} ns for an update, bmc {1e9 * ours / updates:.2f} ns")
    return Ratio(f"spin updates, {title}", "dwave-samplers", theirs / ours)


def sampling(scratch: Path) -> list[Ratio]:
    side, random = 64, np.random.default_rng(1)
    nodes = np.arange(1, side**2 + 1).reshape(side, side)
    edges = [edge for axis in (0, 1) for edge in zip(nodes.flat, np.roll(nodes, 1, axis).flat, strict=True)]
    torus = scratch / "torus.mc"
    torus.write_text(
        f"{side**2} {len(edges)}\n" + "".join(f"{a} {b} {random.choice([-1, 1])}\n" for a, b in edges)
    )
    files = {"64 x 64 torus": torus} | ({"G1": PUBLIC_DATA / "spin-glass" / "G1.txt"} if PUBLIC_DATA else {})
    return [compare(title, file) for title, file in files.items()]
