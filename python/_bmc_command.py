"""Starts the bmc command. It lies outside the package so that it need not wait for NumPy to load."""

import os
import signal
import sys


def main() -> None:
    # Python ignores this signal, and the command would inherit that and complain about `| head`.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "bmc", "bin", "bmc"), ["bmc", *sys.argv[1:]])
