"""log Z and all marginals of the wide UAI models, beside dwave-samplers and pyAgrum."""

import json
import multiprocessing
import re
import resource
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

import dimod
import numpy as np
import pyagrum
from dwave.samplers import TreeDecompositionSampler

from harness import PUBLIC_DATA, Kernel, Ratio, best_seconds, geometric_mean, run
from run_bmc import BMC

MODELS = ["DBN_11", "DBN_14", "Grids_11", "Grids_15", "Grids_18", "Segmentation_11", "Segmentation_13"]
PEER_MEMORY = 12 * 2**30


def by_dwave(bqm: dimod.BinaryQuadraticModel, order: list[str]) -> tuple[float, list[float]]:
    start = time.perf_counter()
    info = (
        TreeDecompositionSampler()
        .sample(bqm, num_reads=1, elimination_order=order, beta=1, marginals=True)
        .info
    )
    return time.perf_counter() - start, [info["variable_marginals"][name] for name in bqm.variables]


def by_pyagrum(bqm: dimod.BinaryQuadraticModel, _order: list[str]) -> tuple[float, list[float]]:
    field = pyagrum.MarkovRandomField()
    for name, bias in bqm.linear.items():
        field.add(pyagrum.RangeVariable(name, "", 0, 1))
        field.addFactor([name]).fillWith([1, np.exp(-bias)])
    for pair, bias in bqm.quadratic.items():
        field.addFactor(list(pair)).fillWith([1, 1, 1, np.exp(-bias)])
    start = time.perf_counter()
    inference = pyagrum.ShaferShenoyMRFInference(field)
    inference.setNumberOfThreads(1)
    inference.makeInference()
    chances = [inference.posterior(name)[1] for name in bqm.variables]
    return time.perf_counter() - start, chances


def attempt(peer: Callable, arguments: tuple, patience: float) -> tuple[float, list[float]] | None:
    """In a process of its own, since a peer may run out of memory."""

    def work(pipe: Connection) -> None:
        resource.setrlimit(resource.RLIMIT_AS, (PEER_MEMORY, PEER_MEMORY))
        try:
            pipe.send(peer(*arguments))
        except Exception:
            pipe.send(None)

    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=work, args=(theirs,))
    process.start()
    result = ours.recv() if ours.poll(patience) else None
    process.kill()
    return result


def compare(name: str, scratch: Path) -> float:
    model = PUBLIC_DATA / "uai" / f"{name}.uai"
    run(BMC, "compile", model, "-o", scratch, "--shared", "--max-memory", "2G")
    kernel = Kernel(scratch, name)
    log_z, means = np.zeros(1), np.zeros(kernel.size("unit_count"))
    ours = best_seconds(lambda: kernel.log_z(1, values=log_z, means=means), 3)

    # dwave-samplers takes an order, and gets bmc's, which is better than its own.
    run(BMC, "convert", model, scratch / "model.json")
    bqm = dimod.BinaryQuadraticModel.from_serializable(json.loads((scratch / "model.json").read_text()))
    order = re.search("^Order: (.*)", run(BMC, "explain", model), re.MULTILINE)[1].split(", ")
    times: dict[str, float] = {}
    for title, peer in (("dwave", by_dwave), ("pyAgrum", by_pyagrum)):
        # A peer is stopped once it cannot be the faster one.
        result = attempt(peer, (bqm, order), 2 + min(times.values(), default=300))
        if result is not None and np.allclose(result[1], means, atol=1e-6):
            times[title] = result[0]
    print(
        f"{name:16} bmc {ours:.3f} s",
        *(f"{title} {seconds:.2f} s" for title, seconds in times.items()),
        sep=", ",
    )
    return min(times.values()) / ours


def tables(scratch: Path) -> list[Ratio]:
    if PUBLIC_DATA is None:
        print("skipped: BMC_PUBLIC_DATA is not set")
        return []
    ratios = [compare(name, scratch) for name in MODELS]
    peer = "dwave-samplers or pyAgrum"
    return [
        Ratio("UAI marginals, geometric mean", peer, geometric_mean(ratios)),
        Ratio("UAI marginals, least", peer, min(ratios)),
    ]
