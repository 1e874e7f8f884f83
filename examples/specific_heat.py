"""The specific heat of Ising tori from 8 x 8 to 256 x 256, beside Onsager's limit.

Usage: ./dev python examples/specific_heat.py PLOT.svg
"""

import math
import sys

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

from run_bmc import EXAMPLES, bmc

TORUS = EXAMPLES / "torus.bm"
CRITICAL = 2 / math.log(1 + math.sqrt(2))


def kaufman_log_z(side: int, temperature: float) -> float:
    k = 1 / temperature
    cosines = np.cos(np.pi * np.arange(1, 2 * side) / side)
    gammas = np.append(2 * k + np.log(np.tanh(k)), np.arccosh(np.cosh(2 * k) / np.tanh(2 * k) - cosines))
    halves = side * gammas.reshape(side, 2) / 2
    logs = np.logaddexp(halves, -halves).sum(axis=0)
    sums = np.exp(logs - logs.max()) @ (1 + np.tanh(halves).prod(axis=0))
    return float(side**2 / 2 * np.log(2 * np.sinh(2 * k)) + logs.max() + np.log(sums / 2))


def onsager_heat(temperatures: NDArray[np.float64]) -> NDArray[np.float64]:
    k = 1 / temperatures
    tanh2 = np.tanh(2 * k) ** 2
    # The complete elliptic integrals, by the arithmetic-geometric mean.
    a, b = np.ones_like(k), np.abs(2 * tanh2 - 1)
    deficit = (1 - b**2) / 2
    for step in range(12):
        deficit += 2**step * ((a - b) / 2) ** 2
        a, b = (a + b) / 2, np.sqrt(a * b)
    first = np.pi / (2 * a)
    heat = 2 * first * deficit - 2 * (1 - tanh2) * (np.pi / 2 + (2 * tanh2 - 1) * first)
    return np.asarray(2 / np.pi * k**2 / tanh2 * heat)


def main() -> None:
    figure, (wide, near) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained", sharey=True)
    for side in (8, 16, 32, 64, 128, 256):
        # The peak is about 1 / side wide, so the points crowd there.
        reach = np.arcsinh(0.5 * side)
        temperatures = CRITICAL + np.sinh(np.linspace(-reach, reach, 21)) / side
        listed = ",".join(map(str, temperatures))
        points = bmc("scan", TORUS, "-D", f"L={side}", "--temperatures", listed, "--engine", "planar")[
            "points"
        ]
        error = max(abs(point["log_z"] / kaufman_log_z(side, point["temperature"]) - 1) for point in points)
        print(f"{side} x {side}: log Z is within {error:.0e} of Kaufman's closed form")
        heats = [point["heat_capacity"] / side**2 for point in points]
        for axes in wide, near:
            axes.plot(temperatures, heats, "o-", markersize=2.5, linewidth=1, label=f"{side} x {side}")
    fine = CRITICAL + np.sinh(np.linspace(-9, 9, 400)) / np.sinh(9) / 2
    for axes in wide, near:
        axes.plot(fine, onsager_heat(fine), "k--", linewidth=1, label="Onsager's limit")
        axes.set(xlabel="temperature", ylim=(0, 3.2))
    wide.set(ylabel="specific heat per spin", title="Ising tori, solved exactly")
    near.set(xlim=(CRITICAL - 0.05, CRITICAL + 0.05), title="near the critical point")
    figure.legend(*wide.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(sys.argv[1], metadata={"Date": None})


if __name__ == "__main__":
    main()
