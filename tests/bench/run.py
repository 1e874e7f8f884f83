"""Runs the named benchmarks, or all. Prints their ratios, and plots them in build/bench.svg."""

import os
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt

from categorical import categorical
from contractions import contractions
from harness import Ratio, use_cores
from interop import interop
from kernels import calls, dense, jax, scalar
from layers import layers
from learning import learning
from optimising import optimising
from planar import planar
from processes import compiling, ranks, rows, threads, training
from run_bmc import BMC, markdown_table
from sampling import sampling
from scanning import scanning
from searching import search
from tables import tables

# `tables` and `categorical` fork, so they come before JAX starts its threads.
BENCHMARKS = {
    job.__name__: job
    for job in (
        interop,
        tables,
        categorical,
        contractions,
        scalar,
        jax,
        dense,
        layers,
        sampling,
        scanning,
        optimising,
        planar,
        training,
        learning,
        threads,
        ranks,
        calls,
        compiling,
        rows,
        search,
    )
}


def plot(ratios: list[Ratio]) -> None:
    figure, axes = plt.subplots(figsize=(9, 0.6 + 0.3 * len(ratios)), layout="constrained")
    bars = axes.barh(
        [f"{ratio.work} ({ratio.peer})" for ratio in ratios], [ratio.times - 1 for ratio in ratios], left=1
    )
    axes.bar_label(bars, [f"{ratio.times:.1f}" for ratio in ratios], padding=3)
    axes.set(xscale="log", xlabel="times as fast as the peer")
    axes.invert_yaxis()
    figure.savefig(Path(BMC).with_name("bench.svg"), metadata={"Date": None})


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"unknown benchmark {', '.join(unknown)}; choose among {', '.join(BENCHMARKS)}")
    use_cores(1)
    ratios: list[Ratio] = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        for name, job in BENCHMARKS.items():
            if name in (sys.argv[1:] or BENCHMARKS):
                print(f"\n== {name} ==", flush=True)
                ratios += job(Path(scratch))
    if ratios:
        table = [[ratio.work, ratio.peer, f"{ratio.times:.1f}"] for ratio in ratios]
        print("\n" + markdown_table(["work", "beside", "times as fast"], table))
        plot(ratios)


if __name__ == "__main__":
    main()
