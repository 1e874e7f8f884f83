import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from conftest import BUILD, EXAMPLES, ROOT, command, run

pytestmark = pytest.mark.skipif(
    not (shutil.which("mpirun") and (BUILD / "libbmc_mpi.so").exists()), reason="bmc was built without MPI"
)

# Shared memory and loopback only.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
MPIRUN += ["--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
MPIRUN += ["--mca", "mpi_yield_when_idle", "1"]


def on_ranks(count, *arguments):
    return [*MPIRUN, "-n", str(count), str(BUILD / "bmc"), *map(str, arguments), "--mpi"]


def assert_alike(ours, theirs, tolerance):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs.keys() - {"iterations", "stop_reason", "seconds_to_best"}:
            assert_alike(ours[key], theirs[key], tolerance)
    elif isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair, tolerance)
    else:
        assert ours == approx(theirs, abs=tolerance)


@pytest.fixture(autouse=True)
def files(scratch):
    random = np.random.default_rng(0)
    rows = np.column_stack(
        [random.integers(2, size=3000), random.integers(4, size=3000), random.random((3000, 3)) < 0.3]
    )
    rows[:, 3] = (rows[:, 0] + rows[:, 2] + random.random(3000)) > 1.5
    lines = ["u,x,a,b,c", *(",".join(map(str, row)) for row in rows)]
    Path("data.csv").write_text("\n".join(lines))
    Path("one.csv").write_text("\n".join(lines[:2]))
    Path("gaps.csv").write_text("\n".join([*lines, "1,2,NA,1,"]))
    Path("net.bm").write_text("input u; input real x; output a, b, c; {u, x, a, b} -- {a, b, c} = 0.2")
    Path("joint.bm").write_text("objective joint; input u; output a, b, c; hidden h; {u, a, b, c} -- h = 0.4")
    Path("layer.bm").write_text("output a, b, c; hidden h[22]; {a, b, c, h} -- h")
    Path("wide.bm").write_text("output a, b, c; hidden h[19]; {a, b, c, h} -- h = 0.03; bias h = 0.1")


@pytest.mark.parametrize(
    ("ranks", "arguments", "tolerance"),
    [
        (2, "score net.bm data.csv", 1e-12),
        (3, "score net.bm gaps.csv", 1e-12),
        (3, "score net.bm one.csv", 1e-12),
        (3, "score joint.bm data.csv", 1e-12),
        (3, "score wide.bm one.csv", 1e-12),
        (2, "score net.bm data.csv --engine gibbs --samples 1024", 1e-12),
        (3, "train net.bm data.csv -o out.bm --standard-errors", 1e-7),
        (2, "train net.bm gaps.csv -o out.bm --validation one.csv --iterations 5", 1e-10),
        (3, "train net.bm one.csv -o out.bm --method gd --iterations 9", 1e-12),
        (2, "train joint.bm data.csv -o out.bm --restarts 3 --iterations 20 --trace trace.csv", 0),
        (3, "train net.bm data.csv -o out.bm --l1 0.1,0.01 --select cv --refit", 1e-7),
        (2, "train net.bm data.csv -o out.bm --engine gibbs --iterations 5", 1e-9),
        (2, "train layer.bm data.csv -o out.bm --iterations 50", 1e-9),
        (2, "infer wide.bm --pairs a--b", 1e-12),
        (3, "infer wide.bm --max-memory 10M --clamp a=1", 1e-12),
        (3, "infer wide.bm --engine gibbs --samples 1024 --moments", 0),
        (2, "map wide.bm --engine gibbs", 0),
        (3, "map wide.bm", 0),
        (2, "infer wide.bm --moments", 1e-12),
        (3, "scan wide.bm --temperatures 0.2:1:4 --engine gibbs --samples 1024", 0),
    ],
)
def test_ranks_give_what_one_process_gives(ranks, arguments, tolerance):
    together = json.loads(run(*on_ranks(ranks, *arguments.split(), "--json")))
    assert together.pop("ranks") == ranks
    assert_alike(together, command(*arguments.split()), tolerance)


@pytest.mark.parametrize("spread", ["rows", "chunks"])
def test_each_row_keeps_its_place(spread):
    run(*on_ranks(3, "score", "net.bm", "gaps.csv", "--per-row", "ours.csv", "--spread", spread))
    command("score", "net.bm", "gaps.csv", "--per-row", "theirs.csv")
    assert np.loadtxt("ours.csv", skiprows=1) == approx(np.loadtxt("theirs.csv", skiprows=1), abs=1e-12)


@pytest.mark.parametrize("ending", ["--target=-15.4648", "--time-limit=0.2"])
def test_ranks_end_a_search_together(ending):
    found = json.loads(run(*on_ranks(3, "map", ROOT / "tests/cases/planted.coo", ending, "--json")))
    assert found["energy"] < (-15.4648 if "target" in ending else -13)


@pytest.mark.parametrize(
    ("ranks", "options"), [(2, "--ignore x"), (3, "--inputs u,x"), (2, "--decimatable"), (2, "--lasso")]
)
def test_ranks_find_the_network_that_one_process_finds(ranks, options):
    search = ["search", "gaps.csv", "--effort", 0.1, *options.split(), "-o", "out.bm"]
    together = json.loads(run(*on_ranks(ranks, *search, "--json")))
    assert together.pop("ranks") == ranks and together["edges"] > 0
    assert_alike(together, command(*search), 1e-7 if "lasso" in options else 0)


def test_ranks_end_the_search_for_a_network_together():
    search = ["search", "data.csv", "-o", "out.bm", "--effort", 1e9, "--time-limit", 0.2, "--json"]
    assert json.loads(run(*on_ranks(3, *search)))["stop_reason"] == "time_limit"


def test_an_error_on_all_ranks_is_told_once():
    done = subprocess.run(
        on_ranks(3, "score", "net.bm", "absent.csv"), capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stderr.count("cannot read 'absent.csv'")) == (1, 1)


def test_an_error_on_one_rank_ends_the_job():
    second = [":", "-n", "1", str(BUILD / "bmc"), "score", "net.bm", "absent.csv", "--mpi"]
    done = subprocess.run(
        [*on_ranks(1, "score", "net.bm", "data.csv"), *second], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1 and "rank 1: bmc: error: cannot read 'absent.csv'" in done.stderr


def test_killing_a_rank_leaves_a_checkpoint_to_go_on_from():
    training = [EXAMPLES / "diagnosis.bm", EXAMPLES / "asia.csv", "--weight-column", "probability"]
    endless = ["-o", "out.bm", "--method", "gd", "--iterations", "1e12", "--checkpoint-every", 50]
    with subprocess.Popen(on_ranks(2, "train", *training, *endless), stderr=subprocess.DEVNULL) as job:
        while not Path("out.bm").exists() and job.poll() is None:
            time.sleep(0.05)
        os.kill(int(run("pgrep", "-P", job.pid).split()[-1]), signal.SIGKILL)
        assert job.wait(60) != 0
    saved = command("score", "out.bm", *training[1:])["loss"]
    assert saved < command("score", *training)["loss"]
    assert command("train", "out.bm", *training[1:], "-o", "out.bm", "--iterations", 20)["loss"] < saved
