"""The networks of Rüger, Weinberger and Wittchen. Their Figure 8 is lost, so these follow their text."""

from typing import NamedTuple

VISIBLE = "input x = {asia, xray, smoker, dyspnoea}\noutput y = {tuberculosis, cancer, bronchitis}\n"
PAIRS = "x -- h\nfor i in 0..3 { h[i] -- {y[i], y[(i + 1) % 3]} }\n"
TREES = "hidden h[3][2]\nx -- h\nfor i in 0..3 { h[i] -- y[i] }\n"


class Architecture(NamedTuple):
    name: str
    stated: bool  # whether the text fixes every edge
    edges: str
    paper_median: float

    def source(self) -> str:
        return VISIBLE + self.edges


def one_layer(size: int) -> str:
    return f"hidden h[{size}]\n{{x, y}} -- h\n"


def two_layers(first: int) -> str:
    return f"hidden g[{first}], h[2]\nx -- g\n{{g, y}} -- h\n"


def complete(size: int) -> str:
    return f"hidden h[{size}]\n{{x, y, h}} -- {{y, h}}\n"


TABLE_1 = [
    Architecture("D1", True, one_layer(2), 0.034),
    Architecture("D2", False, two_layers(2), 0.168),
    Architecture("D3", False, "hidden h[3]\n" + PAIRS, 0.046),
    Architecture("D4", False, one_layer(2) + "h -- h\n", 0.033),
    Architecture("D5", False, "hidden h[3][2]\n" + PAIRS, 0.015),
    Architecture("D6", False, two_layers(3), 0.074),
    Architecture("D7", False, TREES, 0.017),
    Architecture("D8", False, "hidden h[3][2]\n" + PAIRS + "x -- y\n", 0.016),
    Architecture("D9", False, TREES + "x -- y\n", 0.018),
]

TABLE_2 = [
    *(
        Architecture(f"A{2 + i}", True, one_layer(2 + i), gain)
        for i, gain in enumerate([0.040, 0.037, 0.024, 0.021, 0.022])
    ),
    Architecture("H3", True, one_layer(3) + "h -- h\n", 0.067),
    *(
        Architecture(f"F{i}", True, complete(i), gain)
        for i, gain in enumerate([0.118, 0.081, 0.099, 0.077, 0.086, 0.102])
    ),
]
