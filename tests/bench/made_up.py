"""Seeded tables like those that people fit dense models to, and a Gibbs sampler that owes nothing to bmc."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, ndtri


def gibbs_sweeps(
    weights: np.ndarray, biases: np.ndarray, start: np.ndarray, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """The chains after each sweep. Units are 0 or 1, and `start` has a row for each chain."""
    states = np.array(start.T, np.float32, order="C")
    weights = weights.astype(np.float32)
    while True:
        for unit, uniform in enumerate(random.random(states.shape, np.float32)):
            states[unit] = uniform < expit(weights[unit] @ states + np.float32(biases[unit]))
        yield states.T


def variance_of_sum(weights: np.ndarray, biases: np.ndarray, seed: int = 0, chains: int = 3000) -> float:
    """By Gibbs sampling under weights that flatten the sum's histogram, so that chains visit every mode."""
    random, size = np.random.default_rng(seed), len(biases)
    states = (random.random((size, chains)) < np.linspace(0, 1, chains)).astype(np.float32)
    weights, sums, lift = weights.astype(np.float32), states.sum(axis=0).astype(int), np.zeros(size + 1)
    for sweeps in [1] * 200 + [20] * 10 + [1000]:
        counts, rises = np.zeros(size + 1), (np.diff(lift)).astype(np.float32)
        for _ in range(sweeps):
            for unit, uniform in enumerate(random.random(states.shape, np.float32)):
                sums -= states[unit].astype(int)
                states[unit] = uniform < expit(
                    weights[unit] @ states + np.float32(biases[unit]) + rises[sums]
                )
                sums += states[unit].astype(int)
            counts += np.bincount(sums, minlength=size + 1)
        chances = counts * np.exp(lift.min() - lift)
        lift -= np.log(counts + sweeps) / 2
    return float(np.cov(np.arange(size + 1), aweights=chances, ddof=0))


def planted_network(
    columns: int, rows: int, seed: int, degree: float = 3, sizes: tuple[float, float] = (0.6, 1.6)
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of a sparse network of symptoms, most of whose edges are positive, and its weights."""
    random = np.random.default_rng([seed, columns])
    first, second = np.triu_indices(columns, 1)
    chosen = random.choice(len(first), int(degree * columns / 2), replace=False)
    weights = np.zeros((columns, columns))
    signs = np.where(random.random(len(chosen)) < 0.75, 1, -1)
    weights[first[chosen], second[chosen]] = signs * random.uniform(*sizes, len(chosen))
    weights += weights.T
    biases = random.normal(-0.3, 0.3, columns) - weights.sum(axis=1) / 2
    sweeps = gibbs_sweeps(weights, biases, random.random((rows, columns)) < 0.5, random)
    for _ in range(100):
        states = next(sweeps)
    return states.astype(np.uint8), weights


def neurons(columns: int, rows: int, seed: int, shared: float = 0.08) -> np.ndarray:
    """Cells that fire in 0.3% to 8% of bins, with input shared by all and by a few: no pairwise model."""
    random = np.random.default_rng([seed, columns])
    rates = np.exp(random.uniform(np.log(0.003), np.log(0.08), columns))
    groups = random.integers(0, columns // 8, columns)
    drive = np.sqrt(shared) * random.normal(size=(rows, 1))
    drive = drive + np.sqrt(0.15) * random.normal(size=(rows, columns // 8))[:, groups]
    drive += np.sqrt(0.85 - shared) * random.normal(size=(rows, columns))
    return (drive < ndtri(rates)).astype(np.uint8)
