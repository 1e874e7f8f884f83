"""Rüger, Weinberger and Wittchen, "Decimatable Boltzmann Machines vs. Gibbs Sampling": Tables 1 and 2."""

import csv
import itertools
import statistics
import time
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

from papers.architectures import TABLE_1, TABLE_2, Architecture
from run_bmc import EXAMPLES, bmc, markdown_table

DATA = [EXAMPLES / "asia.csv", "--weight-column", "probability"]
PAPER_GIBBS = ["--engine", "gibbs", "--schedule", "paper"]


def train(network: Path, *options: object) -> Any:
    return bmc("train", network, *DATA, "-o", network.with_name("trained.bm"), *options)


def gains(network: Path, *options: object) -> list[float]:
    return [run["information_gain"] for run in train(network, "--restarts", 21, *options)["restarts"]]


def summary(values: list[float]) -> list[str]:
    return [
        f"{statistics.median(values):.4f}",
        f"{statistics.mean(values):.4f} ± {statistics.stdev(values):.4f}",
    ]


def write(architecture: Architecture, scratch: Path) -> Path:
    network = scratch / f"{architecture.name}.bm"
    network.write_text(architecture.source())
    return network


def gain_table(table: list[Architecture], scratch: Path, *options: object) -> list[list[float]]:
    rows, all_gains = [], []
    for architecture in table:
        network = write(architecture, scratch)
        all_gains.append(gains(network, "--method", "cg", "--iterations", 40, *options))
        rows.append(
            [
                architecture.name,
                "stated" if architecture.stated else "reconstructed",
                "yes" if bmc("check", network)["decimatable"] else "no",
                f"{architecture.paper_median:.3f}",
                *summary(all_gains[-1]),
            ]
        )
    print(
        markdown_table(
            ["network", "edges", "decimatable", "paper's median", "our median", "our mean ± deviation"], rows
        )
    )
    return all_gains


def compare_engines(scratch: Path) -> None:
    network = write(TABLE_1[0], scratch)
    rows = [
        [engine, *summary(gains(network, "--method", "adam", "--iterations", 2000, "--engine", engine))]
        for engine in ("decimation", "gibbs")
    ]
    print(markdown_table(["D1 = A2, Adam", "median", "mean ± deviation"], rows))


def seconds_per_gradient(network: Path, iterations: int, *options: object) -> float:
    """The time that more iterations add, which leaves out starting up and compiling."""

    def seconds(count: int) -> float:
        start = time.perf_counter()
        train(
            network,
            "--method",
            "gd",
            "--step",
            1e-9,
            "--threads",
            1,
            "--check-every",
            10**9,
            "--iterations",
            count,
            *options,
        )
        return time.perf_counter() - start

    return (min(seconds(iterations + 1) for _ in range(3)) - min(seconds(1) for _ in range(3))) / iterations


def gradient(network: Path, *options: object) -> list[float]:
    """Up to a constant: the weights after one step, negated and divided by its length."""
    table = network.with_name("table.csv")
    # Training keeps the better of the two points, which after so short a step is the second.
    train(network, "--method", "gd", "--step", 1e-6, "--iterations", 1, "--table", table, *options)
    with table.open() as file:
        return [-1e6 * float(row["value"]) for row in csv.DictReader(file)]


def time_gradients(scratch: Path) -> None:
    train(write(TABLE_1[4], scratch), "--iterations", 0, "--init-scale", 0.5)
    network = (scratch / "trained.bm").rename(scratch / "start.bm")
    exact = gradient(network)
    exact_seconds = seconds_per_gradient(network, 100000)
    rows = [["decimation", "rounding", f"{1e6 * exact_seconds:.0f}", "1"]]
    for schedule, samples in itertools.product(("paper", "adaptive"), (2**12, 2**16, 2**20)):
        options = ["--engine", "gibbs", "--schedule", schedule, "--samples", samples]
        squares = [
            (a - b) ** 2
            for seed in range(5)
            for a, b in zip(gradient(network, *options, "--seed", seed), exact, strict=True)
        ]
        seconds = seconds_per_gradient(network, max(2, 2**21 // samples), *options)
        error = statistics.mean(squares) ** 0.5
        rows.append(
            [
                f"Gibbs, {schedule}, {samples:,} samples",
                f"{error:.2g}",
                f"{1e6 * seconds:,.0f}",
                f"{seconds / exact_seconds:,.0f}",
            ]
        )
    print(markdown_table(["D5's gradient by", "RMS error", "microseconds", "times as long"], rows))


def reproduce(scratch: Path, plots: Path) -> None:
    results = gain_table(TABLE_1, scratch) + gain_table(TABLE_2, scratch, *PAPER_GIBBS, "--samples", 8192)
    compare_engines(scratch)
    time_gradients(scratch)

    architectures = TABLE_1 + TABLE_2
    figure, axes = plt.subplots(figsize=(8, 3.4), layout="constrained")
    axes.boxplot(results, tick_labels=[a.name for a in architectures], showfliers=False)
    axes.plot(
        range(1, len(results) + 1), [a.paper_median for a in architectures], "x", label="the paper's median"
    )
    axes.set(yscale="log", ylabel="information gain", title="21 restarts of 40 conjugate-gradient steps")
    axes.legend(loc="lower left")
    figure.savefig(plots / "rueger.svg", metadata={"Date": None})
