"""The Ising torus against Kaufman's closed form, and its specific heat for small sizes.

Usage: ./dev python examples/specific_heat.py PLOT.svg
"""

import math
import sys

import matplotlib.pyplot as plt

from run_bmc import EXAMPLES, bmc

TORUS = EXAMPLES / "torus.bm"
CRITICAL = 2 / math.log(1 + math.sqrt(2))


def kaufman_log_z(side: int, temperature: float) -> float:
    k = 1 / temperature
    gammas = [2 * k + math.log(math.tanh(k))]
    gammas += [
        math.acosh(math.cosh(2 * k) / math.tanh(2 * k) - math.cos(math.pi * r / side))
        for r in range(1, 2 * side)
    ]
    products = [
        math.prod(2 * f(side * g / 2) for g in gammas[first::2])
        for f in (math.cosh, math.sinh)
        for first in (0, 1)
    ]
    return side**2 / 2 * math.log(2 * math.sinh(2 * k)) + math.log(sum(products) / 2)


def kaufman_heat(side: int, temperature: float) -> float:
    beta, step = 1 / temperature, 1e-4
    below, at, above = (kaufman_log_z(side, 1 / b) for b in (beta - step, beta, beta + step))
    return beta**2 * (below - 2 * at + above) / step**2 / side**2


def specific_heat(side: int, temperature: float) -> float:
    result = bmc("infer", TORUS, "-D", f"L={side}", "--temperature", temperature, "--moments")
    return float(result["energy"]["variance"]) / (temperature * side) ** 2


def main() -> None:
    print(f"12 x 12 at T = {CRITICAL:.6f}: log Z = {bmc('infer', TORUS)['log_z']:.12f}")
    print(f"Kaufman's closed form:   log Z = {kaufman_log_z(12, CRITICAL):.12f}")
    figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    coarse = [1.5 + 0.125 * i for i in range(17)]
    fine = [1.5 + 0.02 * i for i in range(101)]
    for side in (4, 6, 8):
        (line,) = axes.plot(fine, [kaufman_heat(side, t) for t in fine], linewidth=1)
        axes.plot(
            coarse,
            [specific_heat(side, t) for t in coarse],
            "o",
            color=line.get_color(),
            label=f"{side} x {side}",
        )
    axes.axvline(CRITICAL, color="gray", linestyle=":")
    axes.set(
        xlabel="temperature",
        ylabel="specific heat per spin",
        title="bmc (points) and Kaufman's closed form (lines)",
    )
    axes.legend()
    figure.savefig(sys.argv[1], metadata={"Date": None})


if __name__ == "__main__":
    main()
