"""What the benchmarks share: timing, compiled kernels through ctypes, and the shape of a result."""

import ctypes
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from run_bmc import BMC

PROGRAMS = Path(BMC).parent / "tests" / "bench"
PUBLIC_DATA = Path(os.environ["BMC_PUBLIC_DATA"]) if os.environ.get("BMC_PUBLIC_DATA") else None
YARDSTICKS = Path(os.environ["BMC_YARDSTICKS"]) if os.environ.get("BMC_YARDSTICKS") else None
CORES = os.sched_getaffinity(0)

Result = TypeVar("Result")


class Ratio(NamedTuple):
    work: str
    peer: str
    times: float


def use_cores(count: int) -> None:
    """For this process's new threads, and for the programs that it starts."""
    os.sched_setaffinity(0, sorted(CORES)[:count])


def geometric_mean(ratios: list[float]) -> float:
    return float(np.exp(np.mean(np.log(ratios))))


def timed(job: Callable[..., Result], *arguments: Any, **options: Any) -> tuple[Result, float]:
    start = time.perf_counter()
    return job(*arguments, **options), time.perf_counter() - start


def best_seconds(job: Callable[[], object], rounds: int = 5) -> float:
    best = np.inf
    for _ in range(rounds):
        start = time.perf_counter()
        job()
        best = min(best, time.perf_counter() - start)
    return best


def run(*command: object, cache: bool = True) -> str:
    environment = os.environ | ({} if cache else {"BMC_NO_CACHE": "1"})
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def yardstick(scratch: Path, source: str, *flags: str) -> Path:
    """Compiles a special-purpose program for this very processor, once."""
    assert YARDSTICKS
    program = scratch / "".join([Path(source).stem, *flags])
    if not program.exists():
        compiler = os.environ.get("CC", "cc") if source.endswith(".c") else os.environ.get("CXX", "c++")
        run(compiler, "-O3", "-march=native", *flags, YARDSTICKS / source, "-lm", "-o", program)
    return program


class Call(ctypes.Structure):
    """The fields of bmc_call up to `means`; the rest take their defaults."""

    _fields_ = [
        ("size", ctypes.c_size_t),
        ("params", ctypes.c_void_p),
        ("param_stride", ctypes.c_size_t),
        ("temperature", ctypes.c_double),
        ("rows", ctypes.c_size_t),
        *((name, ctypes.c_void_p) for name in ("inputs", "outputs", "row_weights", "workspace", "values")),
        *((name, ctypes.c_void_p) for name in ("total", "gradient", "input_gradient", "means")),
    ]


class Kernel:
    def __init__(self, directory: Path, name: str) -> None:
        self.library = ctypes.CDLL(str(directory / f"lib{name}.so"))
        self.name = name
        self.workspace = np.empty(self.size("workspace_size"), np.uint8)

    def size(self, what: str) -> int:
        function = self.library[f"{self.name}_{what}"]
        function.restype = ctypes.c_size_t
        return function()

    def log_z(self, rows: int, **arrays: np.ndarray) -> None:
        addresses = {
            name: array.ctypes.data for name, array in (arrays | {"workspace": self.workspace}).items()
        }
        call = Call(ctypes.sizeof(Call), self.size("default_params"), 0, 1.0, rows)
        for name, address in addresses.items():
            setattr(call, name, address)
        if code := self.library[f"{self.name}_log_z"](ctypes.byref(call)):
            raise RuntimeError(f"the kernel returned {code}")
