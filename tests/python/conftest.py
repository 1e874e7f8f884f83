"""These tests drive the Python package, and the built and installed programs from outside."""

import itertools
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import bmc

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BMC_BUILD", ROOT / "build"))
EXAMPLES = ROOT / "examples"


@pytest.fixture(autouse=True)
def scratch(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def command(*arguments):
    return json.loads(run(BUILD / "bmc", *arguments, "--json"))


def enumerate_spins(weights, biases):
    """Every state of +-1 units, its chance, and log Z."""
    states = np.array(list(itertools.product([-1.0, 1.0], repeat=len(biases))))
    masses = np.exp(np.einsum("sa,ab,sb->s", states, np.triu(weights), states) + states @ biases)
    return states, masses / masses.sum(), np.log(masses.sum())


def random_terms(size, seed=0):
    random = np.random.default_rng(seed)
    upper = np.triu(random.normal(size=(size, size)) / 2, 1)
    return upper + upper.T, random.normal(size=size) / 2


def randomised(text, scale=1):
    model = bmc.parse(text)
    model.params = np.random.default_rng(0).uniform(-scale, scale, len(model.params))
    return model
