"""Whole bmc processes: training beside a peer, threads, start-up, and growth with the size of the job."""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from harness import CORES, PROGRAMS, PUBLIC_DATA, Ratio, best_seconds, run, use_cores
from run_bmc import BMC, EXAMPLES

TREE = "const N = 100\noutput s[N]\nfor i in 1..N { s[i] -- s[(i - 1) // 2] }\n"


def seconds_and_megabytes(*arguments: object) -> str:
    """A child's peak memory starts from its parent's, so a small Python process stands between."""
    script = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, capture_output=True);"
    )
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    start = time.perf_counter()
    kilobytes = int(run(sys.executable, "-S", "-c", script, BMC, *arguments, cache=False))
    return f"{time.perf_counter() - start:.2f} s, {kilobytes / 1000:.0f} MB"


def compare_training(name: str, columns: int, scratch: Path) -> Ratio:
    data = PUBLIC_DATA / "density" / f"{name}.train.data"
    ours = [BMC, "train", scratch / "tree.bm", data, "-D", f"N={columns}", "-o", scratch / "out.bm", "--json"]
    theirs = [sys.executable, Path(__file__).with_name("jax_trainer.py"), data]
    np.testing.assert_allclose(json.loads(run(*ours))["loss"], float(run(*theirs)), atol=1e-5)
    peer, cold = best_seconds(lambda: run(*theirs), 3), best_seconds(lambda: run(*ours, cache=False))
    warm = best_seconds(lambda: run(*ours))
    print(f"{name}: SciPy on JAX {peer:.2f} s, bmc {warm:.3f} s, or {cold:.3f} s with an empty cache")
    return Ratio(f"whole training process, {name}", "SciPy on JAX", peer / warm)


def training(scratch: Path) -> list[Ratio]:
    (scratch / "tree.bm").write_text(TREE)
    return (
        [compare_training(*data, scratch) for data in (("nltcs", 16), ("plants", 69))] if PUBLIC_DATA else []
    )


def large_jobs(scratch: Path) -> dict[str, list[object]]:
    (scratch / "layer.bm").write_text("output v[40]\nhidden h[10]\nv -- h\n")
    run(BMC, "sample", scratch / "layer.bm", "-n", 200000, "-o", scratch / "layer.csv")
    torus = ["infer", EXAMPLES / "torus.bm"]
    jobs: dict[str, list[object]] = {
        "training": [
            "train",
            scratch / "layer.bm",
            scratch / "layer.csv",
            "-o",
            os.devnull,
            "--method=lbfgs",
            "--iterations=400",
        ],
        "wide tables": [*torus, "-D", "L=13", "--engine", "table", "--max-memory", "3G"],
        "Gibbs": [*torus, "-D", "L=32", "--engine", "gibbs"],
    }
    if PUBLIC_DATA:
        plants = PUBLIC_DATA / "density" / "plants.train.data"
        jobs["search"] = ["search", plants, "-o", os.devnull, "--effort", 0.2]
    return jobs


def one_against_two(
    scratch: Path, what: str, command: Callable[[list[object], int], list[object]]
) -> list[Ratio]:
    if len(CORES) < 2:
        return []
    use_cores(2)
    ratios = []
    for title, job in large_jobs(scratch).items():
        rounds = [[best_seconds(partial(run, *command(job, count)), 1) for count in (1, 2)] for _ in range(2)]
        one, two = np.min(rounds, axis=0)
        print(f"{title}: {one:.2f} s on one {what}, {two:.2f} s on two")
        ratios.append(Ratio(f"two {what}s, {title}", f"one {what}", one / two))
    use_cores(1)
    return ratios


def threads(scratch: Path) -> list[Ratio]:
    return one_against_two(scratch, "thread", lambda job, count: [BMC, *job, "--threads", count])


def ranks(scratch: Path) -> list[Ratio]:
    mpirun = ["mpirun", "--allow-run-as-root", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
    mpirun += ["--mca", "oob_tcp_if_include", "lo"]
    return one_against_two(
        scratch, "rank", lambda job, count: [*mpirun, "-n", count, BMC, *job, "--mpi", "--threads", 1]
    )


def compiling(scratch: Path) -> list[Ratio]:
    command = [BMC, "infer", EXAMPLES / "ladder.bm"]
    cold, warm = best_seconds(lambda: run(*command, cache=False)), best_seconds(lambda: run(*command))
    print(f"infer on 8 units: {cold:.3f} s with an empty cache, {warm:.3f} s with a warm one")
    for units in (10**2, 10**4, 10**5, 10**6):
        (scratch / "net.bm").write_text(run(PROGRAMS / "write_network", units))
        print(
            f"compile {units:,} units:", seconds_and_megabytes("compile", scratch / "net.bm", "-o", scratch)
        )
    return []


def rows(scratch: Path) -> list[Ratio]:
    (scratch / "tree.bm").write_text(TREE)
    (scratch / "truth.bm").write_text(TREE.replace(" }", " = 0.3 }"))
    data = scratch / "rows.csv"
    for count in (10**6, 10**7):
        run(BMC, "sample", scratch / "truth.bm", "-n", count, "-o", data)
        print(
            f"train on {count:,} rows of 100 columns:",
            seconds_and_megabytes("train", scratch / "tree.bm", data, "-o", os.devnull),
        )
    data.unlink()
    return []
