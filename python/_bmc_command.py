"""Starts the bmc command. It lies outside the package so that it need not wait for NumPy to load."""

import os
import sys


def main() -> None:
    os.execv(os.path.join(os.path.dirname(__file__), "bmc", "bin", "bmc"), ["bmc", *sys.argv[1:]])
