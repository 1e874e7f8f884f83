"""bmc, the Boltzmann machine compiler: exact partition sums, gradients and training for Ising models."""

from bmc import _libraries  # noqa: F401  (it must come first)
from bmc.errors import Error, InputError, NoAnswer, Note, UsageError
from bmc.making import from_dimod, from_networkx, from_weights, load, parse, search
from bmc.model import Model
from bmc.results import (
    Evaluation,
    GroundState,
    Inference,
    Progress,
    Scan,
    Score,
    Search,
    Spread,
    Training,
    Verdict,
)

__all__ = [
    "Error",
    "Evaluation",
    "GroundState",
    "Inference",
    "InputError",
    "Model",
    "NoAnswer",
    "Note",
    "Progress",
    "Scan",
    "Score",
    "Search",
    "Spread",
    "Training",
    "UsageError",
    "Verdict",
    "from_dimod",
    "from_networkx",
    "from_weights",
    "load",
    "parse",
    "search",
]
