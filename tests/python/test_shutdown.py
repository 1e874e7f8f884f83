import subprocess
import sys

import pytest

SCRIPT = """
import sys, threading, time, warnings
import numpy as np
import bmc

small = bmc.parse("output a, b; a -- b = 1")
wide = bmc.parse("output s[60]; s -- s = 0.01")
rows = np.random.default_rng(0).choice([-1, 1], size=(200, 60))
small.log_z()
warnings.simplefilter("always")
warnings.showwarning = lambda *_: time.sleep(0.01)

def work():
    while True:
        {call}

for _ in range(2):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.3)
sys.exit(7)
"""


@pytest.mark.parametrize(
    "call",
    [
        "small.log_z()",
        "small.infer()",
        "wide.check()",
        "wide.log_z(engine='auto')",
        "wide.fit(rows)",
        "bmc.parse('output s[12]; s -- s').log_z()",
        "small.score({'a': [1], 'b': [1], 'unused': [1]})",
    ],
)
def test_python_may_exit_while_daemon_threads_are_in_bmc(call: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("BMC_NO_CACHE", "1")
    done = subprocess.run([sys.executable, "-c", SCRIPT.format(call=call)], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (7, b"")
