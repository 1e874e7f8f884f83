"""Ruf, "A Stop Criterion for the Boltzmann Machine Learning Algorithm": his Figures 2 to 4."""

import csv
import statistics
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

from run_bmc import EXAMPLES, bmc, markdown_table

RUNS = 24
SWEEPS = 1500
SOLVED = 0.01  # a conditional divergence below this
SAMPLED = ["--engine", "gibbs", "--samples", 80]
PLAIN_ANNEALING = ["--schedule", "paper"]
FIXED_STEPS = ["--method", "sign", "--step", 0.2]
PROPORTIONAL = ["--method", "gd", "--step", 0.2]
STOP_ON_GAIN = ["--stop-gain", SOLVED, "--check-every", 5]

Trace = list[dict[str, float]]


def train(scratch: Path, size: int, *options: object) -> tuple[Any, list[Trace]]:
    data, trace = scratch / "patterns.csv", scratch / "trace.csv"
    data.write_text(
        "".join(",".join([str(int(i == on)) for i in range(size)] * 2) + "\n" for on in range(size))
    )
    network = [EXAMPLES / "papers" / "encoder.bm", "-D", f"N={size}"]
    effort = ["--restarts", RUNS, "--iterations", SWEEPS, "--trace", trace]
    result = bmc("train", *network, data, "-o", scratch / "trained.bm", *effort, *options)
    with trace.open() as file:
        points = [{key: float(value) for key, value in row.items() if value} for row in csv.DictReader(file)]
    return result["restarts"], [
        [point for point in points if point["restart"] == run + 1] for run in range(RUNS)
    ]


def median(values: list[float], digits: int) -> str:
    return f"{statistics.median(values):.{digits}f}" if values else "-"


def stopping_table(scratch: Path) -> None:
    experiments: list[tuple[str, int, list[object]]] = [
        ("3-2-3, fixed steps", 3, [*SAMPLED, *FIXED_STEPS, *STOP_ON_GAIN]),
        ("4-2-4, fixed steps", 4, [*SAMPLED, *FIXED_STEPS, *STOP_ON_GAIN]),
        ("3-2-3, plain annealing", 3, [*SAMPLED, *PLAIN_ANNEALING, *FIXED_STEPS, *STOP_ON_GAIN]),
        ("4-2-4, plain annealing", 4, [*SAMPLED, *PLAIN_ANNEALING, *FIXED_STEPS, *STOP_ON_GAIN]),
        ("3-2-3, proportional steps", 3, [*SAMPLED, *PROPORTIONAL, *STOP_ON_GAIN]),
        (
            "3-2-3, no edges within inputs or outputs",
            3,
            [*SAMPLED, *FIXED_STEPS, *STOP_ON_GAIN, "-D", "LATERAL=0"],
        ),
        ("3-2-3, exact statistics", 3, [*FIXED_STEPS, *STOP_ON_GAIN]),
        ("3-2-3, noisy patterns", 3, [*SAMPLED, *FIXED_STEPS, *STOP_ON_GAIN, "--noise", "0.15,0.05"]),
        ("3-2-3, stopped by edge freezing", 3, [*SAMPLED, *FIXED_STEPS, "--stop-frozen", 0.05]),
        (
            "3-2-3, stopped by 10 test anneals",
            3,
            [*SAMPLED, *FIXED_STEPS, "--stop-annealing", 10, "--check-every", 5],
        ),
    ]
    rows = []
    for title, size, options in experiments:
        runs, traces = train(scratch, size, *options)
        stopped = [run["iterations"] for run in runs if run["stop_reason"] not in ("iterations", "converged")]
        last = [median([trace[-1][key] for trace in traces], 3) for key in ("information_gain", "divergence")]
        rows.append([title, f"{len(stopped)} of {RUNS}", median(stopped, 0), *last])
    print(
        markdown_table(
            ["experiment", "runs that stopped", "median sweeps to stop", "median last Ĝ", "median last G"],
            rows,
        )
    )


def report_overlearning(sampler: str, traces: list[Trace]) -> None:
    worst_after_solving = []
    for trace in traces:
        gains = [point["information_gain"] for point in trace]
        if solved := [index for index, gain in enumerate(gains) if gain < SOLVED]:
            worst_after_solving.append(max(gains[solved[0] :]))
    spoilt = sum(gain > 0.1 for gain in worst_after_solving)
    print(f"With {sampler}, {len(worst_after_solving)} runs solved 3-2-3; {spoilt} later had Ĝ > 0.1.")


def reproduce(scratch: Path, plots: Path) -> None:
    stopping_table(scratch)
    _, fixed = train(scratch, 3, *SAMPLED, *FIXED_STEPS, "--check-every", 5)
    _, proportional = train(scratch, 3, *SAMPLED, *PROPORTIONAL, "--check-every", 5)
    _, larger = train(scratch, 4, *SAMPLED, *FIXED_STEPS, "--check-every", 5)
    _, plain = train(scratch, 3, *SAMPLED, *PLAIN_ANNEALING, *FIXED_STEPS, "--check-every", 5)
    report_overlearning("population annealing", fixed)
    report_overlearning("plain annealing", plain)

    figure, panels = plt.subplots(1, 3, figsize=(9, 3), layout="constrained", sharey=True)
    titles = ["3-2-3, fixed steps", "3-2-3, proportional steps", "4-2-4, fixed steps"]
    for axes, title, traces in zip(panels, titles, (fixed, proportional, larger), strict=True):
        middling = sorted(traces, key=lambda trace: trace[-1]["information_gain"])[RUNS // 2]
        for key, label in (("divergence", "G"), ("information_gain", "Ĝ")):
            axes.plot(
                [point["iteration"] for point in middling],
                [point[key] for point in middling],
                label=label,
                linewidth=1,
            )
        axes.set(title=title, xlabel="sweep", yscale="log")
    panels[0].legend()
    figure.savefig(plots / "ruf.svg", metadata={"Date": None})
