"""Runs the bmc command for the example scripts. $BMC names it; the default is the build's."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).resolve().parent
BMC = os.environ.get("BMC", str(EXAMPLES.parent / "build" / "bmc"))


def bmc(*arguments: object) -> Any:
    """The command's JSON result."""
    done = subprocess.run([BMC, *map(str, arguments), "--json"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
