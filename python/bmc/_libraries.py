"""Loads the compiled module, and names the system package if one of its libraries is missing."""

import importlib
import re

_PACKAGES = {
    "csv": "libcsv3",
    "fmt": "libfmt9",
    "hwy": "libhwy1",
    "lbfgs": "liblbfgs0",
    "mpfr": "libmpfr6",
    "tbb": "libtbb12",
}

try:
    importlib.import_module("bmc._native")
except ImportError as error:
    missing = re.match(r"lib([A-Za-z]+)\D*(\d+)\S*: cannot open shared object", str(error))
    if missing is None:
        raise
    package = (
        f"libllvm{missing[2]}" if missing[1] == "LLVM" else _PACKAGES.get(missing[1], f"lib{missing[1]}")
    )
    raise ImportError(f"bmc needs the system package {package}: {error}") from None
