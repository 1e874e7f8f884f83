"""Planar networks, beside a Kac-Ward determinant by SciPy's sparse LU, and beside PyMatching.

Each time is for a new model, so it includes bmc's planarity test and dissection. The peers know the geometry.
"""

import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sparse
from scipy.sparse.linalg import splu

import bmc
from harness import CORES, Ratio, use_cores
from run_bmc import BMC
from specific_heat import CRITICAL, TORUS, kaufman_log_z


class Glass:
    """An open square lattice with Gaussian couplings: first those to the right, and then those downwards."""

    def __init__(self, side: int) -> None:
        self.side = side
        sites = np.arange(side**2).reshape(side, side)
        self.tails = np.concatenate([sites[:, :-1].ravel(), sites[:-1].ravel()])
        self.heads = np.concatenate([sites[:, 1:].ravel(), sites[1:].ravel()])
        self.couplings = np.random.default_rng(side).normal(size=len(self.tails))

    def model(self) -> bmc.Model:
        shape = (self.side**2,) * 2
        return bmc.from_weights(sparse.coo_array((self.couplings, (self.tails, self.heads)), shape))

    def kac_ward_log_z(self) -> float:
        tails, heads = np.concatenate([self.tails, self.heads]), np.concatenate([self.heads, self.tails])
        darts, ones = np.arange(len(tails)), np.ones(len(tails))
        steps = (heads % self.side - tails % self.side) + 1j * (heads // self.side - tails // self.side)
        a, b = (sparse.csr_array((ones, (darts, heads))) @ sparse.csr_array((ones, (tails, darts)))).nonzero()
        a, b = a[heads[b] != tails[a]], b[heads[b] != tails[a]]
        walks = np.tanh(np.tile(self.couplings, 2))[a] * np.exp(0.5j * np.angle(steps[b] / steps[a]))
        matrix = sparse.identity(len(darts), format="csc") - sparse.csc_array((walks, (a, b)))
        # The quickest of SuperLU's orders here, and no pivoting, which T = 1 can do without.
        factors = splu(matrix, permc_spec="MMD_ATA", diag_pivot_thresh=0)
        log_det = np.log(np.abs(factors.U.diagonal())).sum()
        return float(self.side**2 * np.log(2) + np.log(np.cosh(self.couplings)).sum() + log_det / 2)

    def matched_energy(self) -> float:
        from pymatching import Matching

        corner = (np.arange(self.side - 1)[:, None] * self.side + np.arange(self.side - 1)).ravel()
        right, down = corner - corner // self.side, len(self.tails) // 2 + corner
        edges = np.concatenate([right, right + self.side - 1, down, down + 1])
        faces = sparse.csc_matrix(
            (np.ones(len(edges), np.uint8), (np.tile(np.arange(len(corner)), 4), edges))
        )
        strengths = np.abs(self.couplings)
        broken = Matching.from_check_matrix(faces, weights=strengths).decode(faces @ (self.couplings < 0) % 2)
        return float(2 * strengths @ broken - strengths.sum())


def cpu_seconds(job: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = job()
    return time.process_time() - start, result


def first_call(glass: Glass, job: Callable[[bmc.Model], Any]) -> tuple[float, Any]:
    return min((cpu_seconds(partial(job, glass.model())) for _ in range(3)), key=itemgetter(0))


def whole_process(glass: Glass, scratch: Path) -> tuple[float, float]:
    """The seconds and bytes that `bmc infer` takes."""
    file = scratch / "glass.mc"
    table = np.column_stack([glass.tails + 1, glass.heads + 1, glass.couplings])
    np.savetxt(file, table, "%d %d %.17g", header=f"{glass.side**2} {len(table)}", comments="")
    process = subprocess.Popen([BMC, "infer", file, "--threads", "1", "--json"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss


def planar(scratch: Path) -> list[Ratio]:
    use_cores(1)
    glass = Glass(256)
    theirs, expected = cpu_seconds(glass.kac_ward_log_z)
    alone, found = first_call(glass, lambda model: model.log_z(gradient=False).total)
    np.testing.assert_allclose(found, expected, rtol=1e-11)
    both, _ = first_call(glass, lambda model: model.log_z())
    print(f"256 x 256: Kac-Ward {theirs:.2f} s, bmc {alone:.2f} s, and with all correlations {both:.2f} s")
    ratios = [Ratio("log Z, 256 x 256 glass", "SciPy's sparse LU", theirs / alone)]

    try:
        theirs, expected = min(cpu_seconds(glass.matched_energy) for _ in range(3))
        ours, found = first_call(glass, lambda model: model.map().energy)
        np.testing.assert_allclose(found, expected, rtol=1e-9)
        print(f"its ground state: PyMatching {theirs:.2f} s, bmc {ours:.2f} s")
        ratios.append(Ratio("ground state, 256 x 256 glass", "PyMatching", theirs / ours))
    except ImportError:
        print("PyMatching is not installed")

    cold, _ = first_call(Glass(64), lambda model: model.infer(temperature=0.1))
    print(f"64 x 64 at T = 0.1, with all correlations: {cold:.2f} s")

    torus = bmc.load(TORUS, {"L": 256})
    for temperature in (1.5, CRITICAL, 3.5):
        seconds, found = cpu_seconds(partial(torus.log_z, temperature=temperature, gradient=False))
        error = abs(found.total / kaufman_log_z(256, temperature) - 1)
        assert error < 1e-12
        print(
            f"256 x 256 torus at T = {temperature:.3f}: {seconds:.2f} s, and {error:.0e} from Kaufman's log Z"
        )

    seconds, size = whole_process(Glass(1024), scratch)
    print(f"bmc infer on 1024 x 1024: {seconds:.0f} s and {size / 1e9:.1f} GB")
    use_cores(len(CORES))
    return ratios
