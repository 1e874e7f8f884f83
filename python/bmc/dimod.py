"""dimod samplers: independent draws from a model's Boltzmann distribution, and its ground state."""

from typing import Any, ClassVar

import dimod
import numpy as np

from bmc._options import EngineOptions
from bmc.making import from_dimod
from bmc.results import GroundState

__all__ = ["BoltzmannSampler", "GroundStateSolver"]


class _Sampler(dimod.Sampler):
    """By default these are exact or raise `bmc.NoAnswer`; `engine="auto"` lets them take a wide model."""

    _OWN_PARAMETERS: ClassVar[tuple[str, ...]] = ()

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {name: [] for name in (*self._OWN_PARAMETERS, *EngineOptions.__optional_keys__)}

    @property
    def properties(self) -> dict[str, Any]:
        return {}

    def _options(self, given: dict[str, Any]) -> Any:
        return {"engine": "exact"} | self.remove_unknown_kwargs(**given)


class BoltzmannSampler(_Sampler):
    """Draws exact samples or raises `bmc.NoAnswer`, unless `engine="auto"` allows Gibbs sampling."""

    _OWN_PARAMETERS = ("num_reads", "beta")

    def sample(self, bqm: Any, num_reads: int = 1, beta: float = 1.0, **options: Any) -> Any:
        """Draws states with probabilities in proportion to exp(-beta * energy).

        Without a `seed`, each call gives other states.
        """
        if not 0 < beta < np.inf:
            raise ValueError(f"beta must be a finite number above 0, not {beta}")
        if options.get("seed") is None:
            options["seed"] = int(np.random.default_rng().integers(2**63))
        states = np.empty((num_reads, 0))
        if bqm.num_variables > 0:
            model = from_dimod(bqm)
            model.temperature = 1 / beta
            states = model.sample(num_reads, **self._options(options))
        return dimod.SampleSet.from_samples_bqm((states.astype(np.int8), list(bqm.variables)), bqm)


class GroundStateSolver(_Sampler):
    """Finds a proved ground state or raises `bmc.NoAnswer`, unless it is allowed to search."""

    _OWN_PARAMETERS = ("time_limit", "target")

    def sample(self, bqm: Any, **options: Any) -> Any:
        """One state of least energy. `info` says whether that is proved, and how many states share it.

        With a `time_limit` or a `target`, the engine is "auto", so that a wide model is searched.
        """
        if options.get("time_limit") is not None or options.get("target") is not None:
            options.setdefault("engine", "auto")
        found = GroundState(bqm.offset, {}, True, 1, 0.0, "decimation", 0.0)
        if bqm.num_variables > 0:
            found = from_dimod(bqm).map(**self._options(options))
        state = list(found.state.values())
        info: dict[str, Any] = {"exact": found.exact, "ground_states": found.ground_states}
        if found.seconds_to_best is not None:
            info["seconds_to_best"] = found.seconds_to_best
        return dimod.SampleSet.from_samples_bqm(
            (np.array([state], np.int8), list(bqm.variables)), bqm, info=info
        )
