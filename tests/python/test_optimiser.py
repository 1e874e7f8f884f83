import json
import pickle
import signal
import subprocess
import threading

import pytest
from pytest import approx

import bmc
from conftest import BUILD, ROOT

PLANTED = ROOT / "tests" / "cases" / "planted.coo"


def test_only_a_max_cut_file_has_a_cut():
    triangle = bmc.parse("3 3\n1 2 1\n2 3 2\n1 3 4\n", format="maxcut")
    triangle.save("triangle.mc")
    for model in triangle, triangle.copy(), pickle.loads(pickle.dumps(triangle)), bmc.load("triangle.mc"):
        assert model.map().cut == 6
    assert bmc.parse(triangle.source()).map().cut is None


def test_ctrl_c_gives_the_commands_best_so_far():
    arguments = [BUILD / "bmc", "map", PLANTED, "--time-limit", "1h", "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        assert "too wide" in job.stderr.readline()
        threading.Timer(0.5, job.send_signal, [signal.SIGINT]).start()
        found, notes = json.load(job.stdout), job.stderr.read()
    assert job.returncode == 0 and "best state so far" in notes
    assert found["energy"] < -13 and not found["exact"]


@pytest.mark.filterwarnings("ignore:.*too wide")
def test_ctrl_c_gives_pythons_best_so_far():
    model = bmc.load(PLANTED)
    threading.Timer(0.5, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt) as interruption:
        model.map(time_limit="1h")
    assert interruption.value.best.energy < -13


@pytest.mark.filterwarnings("ignore:.*too wide")
def test_the_dimod_solver_searches_a_wide_model_when_given_a_goal():
    from dimod.serialization import coo

    from bmc.dimod import GroundStateSolver

    bqm = coo.loads((ROOT / "tests" / "cases" / "assignment.coo").read_text())
    bqm.offset = 12000
    with pytest.raises(bmc.NoAnswer):
        GroundStateSolver().sample(bqm)
    found = GroundStateSolver().sample(bqm, target=14, time_limit=600)
    assert found.first.energy == approx(14) and not found.info["exact"] and found.info["seconds_to_best"] > 0
