"""Ruf, "A Stop Criterion for the Boltzmann Machine Learning Algorithm": his Figures 2 to 4.

The networks learn by the procedure of Ackley, Hinton and Sejnowski, whose settings Ruf says he took, with all
runs side by side in NumPy. bmc then gives G and Ĝ of every run's weights exactly.
"""

from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import bmc
from run_bmc import EXAMPLES, markdown_table

Array = NDArray[np.float64]

RUNS = 24
SWEEPS = 1500  # as in Ruf, a sweep is one change of the weights
CHECK_EVERY = 5
SOLVED = 0.01  # a Ĝ below this
SETTLED = 100  # sweeps for which a solution must last
SPOILT = 0.1  # a Ĝ above this, after it was solved
ANNEALING = [20] * 2 + [15] * 2 + [12] * 2 + [10] * 4  # a temperature for each pass over the free units
PASSES_COUNTED = 10
NOISE_OFF, NOISE_ON = 0.15, 0.05  # the chances that a clamped unit is turned off, and on
STEP = 2
MEASURED_AT = 1  # the paper does not give this temperature


class Encoder:
    """States have a last unit that is always on, so that a bias is a weight like any other."""

    def __init__(self, size: int) -> None:
        self.model = bmc.load(EXAMPLES / "papers" / "encoder.bm", {"N": size})
        self.size = size
        self.patterns = np.hstack([np.eye(size)] * 2)
        self.units = len(self.model.unit_names)
        index = {name: unit for unit, name in enumerate(self.model.unit_names)}
        ends = [
            (index[name[5:-1]], self.units) if name.startswith("bias(") else map(index.get, name.split("--"))
            for name in self.model.param_names
        ]
        self.first, self.second = np.array([list(pair) for pair in ends]).T

    def co_occurrences(self, params: Array, clamps: Array, random: np.random.Generator) -> Array:
        """How often each weight's units are both on, after an anneal for each run and row of `clamps`."""
        weights = np.zeros((RUNS, self.units + 1, self.units + 1))
        weights[:, self.first, self.second] = weights[:, self.second, self.first] = params
        clamped = clamps.shape[-1]
        states = (random.random((RUNS, self.size, self.units + 1)) < 0.5).astype(float)
        states[..., :clamped], states[..., -1] = clamps, 1
        together = np.zeros_like(weights)
        for count, temperature in enumerate(ANNEALING + [ANNEALING[-1]] * PASSES_COUNTED):
            thresholds = temperature * random.logistic(size=(self.units, RUNS, self.size))
            for unit in clamped + random.permutation(self.units - clamped):
                states[..., unit] = (states @ weights[..., unit, np.newaxis])[..., 0] > thresholds[unit]
            if count >= len(ANNEALING):
                together += states.transpose(0, 2, 1) @ states
        return together[:, self.first, self.second] / (PASSES_COUNTED * self.size)

    def learn(self, noisy: bool, proportional: bool) -> Array:
        """The weights at every check, by check and run."""
        random = np.random.default_rng(0)
        params = np.zeros((RUNS, len(self.first)))
        history = [params]
        for sweep in range(1, SWEEPS + 1):
            chances = np.where(self.patterns == 1, 1 - NOISE_OFF, NOISE_ON) if noisy else self.patterns
            clamps = (random.random((RUNS, *chances.shape)) < chances).astype(float)
            plus = self.co_occurrences(params, clamps, random)
            minus = self.co_occurrences(params, clamps[..., :0], random)
            params = params + STEP * (plus - minus if proportional else np.sign(plus - minus))
            if sweep % CHECK_EVERY == 0:
                history.append(params)
        return np.array(history)

    def divergences(self, history: Array) -> tuple[Array, Array]:
        """G and Ĝ, by check and run."""
        params = np.repeat(history.reshape(-1, history.shape[-1]), self.size, axis=0)
        patterns = np.tile(np.eye(self.size), (len(params) // self.size, 1))

        def mean_log_z(inputs: Array | None, outputs: Array | None) -> Array:
            result = self.model.log_z(params, inputs, outputs, temperature=MEASURED_AT, gradient=False)
            return np.asarray(result.values.reshape(-1, RUNS, self.size).mean(axis=2))

        clamped = mean_log_z(patterns, patterns)
        return mean_log_z(None, None) - clamped - np.log(self.size), mean_log_z(patterns, None) - clamped


@dataclass(frozen=True)
class Experiment:
    title: str
    divergence: Array
    conditional: Array

    @staticmethod
    def run(title: str, size: int, noisy: bool = True, proportional: bool = False) -> "Experiment":
        encoder = Encoder(size)
        return Experiment(title, *encoder.divergences(encoder.learn(noisy, proportional)))

    def solved_at(self, lasting: int = 0) -> dict[int, int]:
        """The first check from which each run stays solved for so many sweeps, if it ever does."""
        windows = sliding_window_view(self.conditional, lasting // CHECK_EVERY + 1, axis=0)
        solved = windows.max(axis=2) < SOLVED
        return {run: int(solved[:, run].argmax()) for run in range(RUNS) if solved[:, run].any()}

    def row(self, lasting: int) -> list[str]:
        solved = self.solved_at(lasting)
        later = [(check, self.conditional[check:, run] > SPOILT) for run, check in solved.items()]
        spoilt = [check + int(worse.argmax()) for check, worse in later if worse.any()]

        def median(values: list[float], digits: int) -> str:
            return f"{np.median(values):.{digits}f}" if values else "-"

        return [
            self.title,
            f"{len(solved)} of {RUNS}",
            median([CHECK_EVERY * check for check in solved.values()], 0),
            median([self.divergence[check, run] for run, check in solved.items()], 1),
            str(len(spoilt)),
            median([CHECK_EVERY * check for check in spoilt], 0),
        ]

    def draw(self, axes: Axes, title: str, sweeps: int, with_divergence: bool = False) -> None:
        """The run that takes the median time to reach a lasting solution."""
        solved = self.solved_at(SETTLED)
        run = sorted(range(RUNS), key=lambda run: solved.get(run, SWEEPS))[RUNS // 2]
        checks = np.arange(sweeps // CHECK_EVERY + 1)
        axes.plot(CHECK_EVERY * checks, self.conditional[checks, run], label="Ĝ", linewidth=1)
        if with_divergence:
            axes.plot(CHECK_EVERY * checks, self.divergence[checks, run], label="G", linewidth=1)
            axes.legend(loc="upper left")
        axes.set(title=title, xlabel="sweep", ylabel="" if with_divergence else "Ĝ")


def reproduce(plots: Path) -> None:
    fixed = Experiment.run("3-2-3", 3)
    quiet = Experiment.run("3-2-3, no noise", 3, noisy=False)
    proportional = Experiment.run("3-2-3, proportional steps", 3, proportional=True)
    larger = Experiment.run("4-2-4", 4)
    header = ["encoder", "runs solved", "median sweep", "median G then", "later spoilt", "median sweep"]
    for lasting in (0, SETTLED):
        print(f"Solutions that last {lasting} sweeps or more:\n")
        print(markdown_table(header, [each.row(lasting) for each in (fixed, quiet, proportional, larger)]))

    figure, panels = plt.subplots(1, 3, figsize=(9, 3), layout="constrained")
    fixed.draw(panels[0], "Figure 2: G and Ĝ", 400, with_divergence=True)
    fixed.draw(panels[1], "Figure 3: learning on", SWEEPS)
    proportional.draw(panels[2], "Figure 4: proportional steps", SWEEPS)
    figure.savefig(plots / "ruf.svg", metadata={"Date": None})
