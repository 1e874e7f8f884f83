"""Sampled scans of ferromagnets, against Kaufman's closed form and beside a hand-written Wolff sampler.

BMC_YARDSTICKS names the directory of that program.
"""

import json
import resource
from pathlib import Path
from typing import Any

import numpy as np

from harness import YARDSTICKS, Ratio, run, yardstick
from run_bmc import BMC, EXAMPLES
from specific_heat import kaufman_log_z

CUBE = """
const L = 16
output s[L][L][L]
for i in 0..L { for j in 0..L { for k in 0..L {
  s[i][j][k] -- {s[(i + 1) % L][j][k], s[i][(j + 1) % L][k], s[i][j][(k + 1) % L]} = 1 fixed } } }
bias s = 0 fixed
"""
Points = list[dict[str, Any]]


def on_cpu(*command: object) -> tuple[str, float]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    return run(*command), resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def scan(model: Path, side: int, temperatures: str) -> tuple[Points, float]:
    options = ["-D", f"L={side}", f"--temperatures={temperatures}", "--engine=gibbs", "--threads=1", "--json"]
    out, seconds = on_cpu(BMC, "scan", model, *options)
    return json.loads(out)["points"], seconds


def column(points: Points, key: str) -> tuple[np.ndarray, np.ndarray]:
    return np.array([point[key] for point in points]), np.array([point["stderr"][key] for point in points])


def beside_wolff(program: Path, dimensions: int, side: int, points: Points, every: int) -> float:
    """Checks some of the points. Returns the seconds in which Wolff would give all, with the same errors.

    Each counts as the quickest one, since that program wastes time on measuring where clusters are small.
    """
    seconds, distances = [], []
    for point in points[every // 2 :: every]:
        # Enough small clusters to turn each spin over many times.
        clusters = round(max(4000, 200 * side ** (2 * dimensions) / point["m2"]))
        out, spent = on_cpu(program, dimensions, side, point["temperature"], clusters)
        energy, error, m2, m2_error = map(float, out.split()[1::2])
        seconds.append(spent * (error / point["stderr"]["energy"]) ** 2)
        for key, theirs, bar in ("energy", energy, error), ("m2", m2, m2_error):
            distances.append(abs(point[key] - theirs) / np.hypot(point["stderr"][key], bar))
    print(
        f"  within {max(distances):.1f} standard errors of Wolff's E and M^2 at {len(seconds)} temperatures"
    )
    assert max(distances) < 4.5
    return len(points) * min(seconds)


def square() -> tuple[Points, float]:
    points, seconds = scan(EXAMPLES / "torus.bm", 64, "1.5:3.5:50")
    betas, step = np.array([1 / point["temperature"] for point in points]), 1e-6
    hotter, log_z, colder = (
        np.array([kaufman_log_z(64, 1 / beta) for beta in betas + shift]) for shift in (-step, 0, step)
    )
    exact = {"log_z": log_z, "energy": (hotter - colder) / (2 * step)}
    print(f"64 x 64 torus, 50 temperatures: {seconds:.1f} s")
    for key, truth in exact.items():
        values, errors = column(points, key)
        distances = abs(values - truth) / errors
        print(
            f"  {key}: off by {max(abs(values / truth - 1)):.3%} at most, with errors up to"
            f" {max(errors / abs(truth)):.3%}; {sum(distances < 2)} within two errors,"
            f" all within {max(distances):.1f}"
        )
        assert max(distances) < 4.5
    return points, seconds


def cube(model: Path) -> tuple[Points, float]:
    points, seconds = scan(model, 16, "4.3:4.7:21")
    gap = column(points, "binder")[0] - column(scan(model, 8, "4.3:4.7:21")[0], "binder")[0]
    near = slice(8, 14)  # both curves are nearly straight from 4.46 to 4.56
    slope, intercept = np.polyfit([point["temperature"] for point in points[near]], gap[near], 1)
    print(f"16^3 torus, 21 temperatures: {seconds:.1f} s")
    print(f"  its Binder curve crosses that of 8^3 at T = {-intercept / slope:.3f}")
    return points, seconds


def scanning(scratch: Path) -> list[Ratio]:
    model = scratch / "cube.bm"
    model.write_text(CUBE)
    ratios = []
    for name, dimensions, side, measure in ("64 x 64", 2, 64, square), ("16^3", 3, 16, lambda: cube(model)):
        points, seconds = measure()
        if YARDSTICKS:
            theirs = beside_wolff(yardstick(scratch, "wolff.c"), dimensions, side, points, 5)
            ratios.append(Ratio(f"scan of the {name} torus", "Wolff's clusters in C", theirs / seconds))
    for command in "infer", "sample":
        seconds = on_cpu(BMC, command, model, "--temperature", 4.51, "--threads", 1)[1]
        print(f"{command} on the critical 16^3 torus: {seconds:.2f} s")
    return ratios
