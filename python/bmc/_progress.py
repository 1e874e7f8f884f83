"""Tells a caller, or standard error, how `fit` or `search` is going."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from bmc.results import Progress

OnProgress = bool | Callable[[Progress], object] | None


def _text(progress: Progress) -> str:
    parts = [f"restart {progress.restart}"] if progress.restart and progress.restart > 1 else []
    parts.append(f"{'iteration' if progress.edges is None else 'move'} {progress.iteration}")
    for name in "edges", "hidden", "loss", "validation_loss":
        if (value := getattr(progress, name)) is not None:
            parts.append(f"{name.replace('_', ' ')} {value:.6g}")
    return ", ".join(parts)


class _Line:
    """One line that is written over, though not so often as to flood a notebook or a log."""

    def __init__(self) -> None:
        self._text = ""
        self._due = 0.0

    def update(self, progress: Progress) -> None:
        self._text = _text(progress).ljust(len(self._text))
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + 0.25
            self.write("")

    def write(self, end: str) -> None:
        if self._text:
            print("\r" + self._text, end=end, file=sys.stderr, flush=True)


@contextmanager
def watching(progress: OnProgress) -> Iterator[Callable[..., object] | None]:
    """Gives what the compiler is to call with the fields of `Progress`."""
    if progress is None or progress is False:
        yield None
        return
    line = _Line()
    tell = line.update if progress is True else progress
    if not callable(tell):
        raise TypeError(f"progress must be True, False or a function, not {type(progress).__name__}")

    def report(*fields: Any) -> None:
        known: list[Any] = [None if value is None or math.isnan(value) else value for value in fields]
        tell(Progress(*known))

    try:
        yield report
    finally:
        line.write("\n")
