"""Not a timing: checks that the real dimod reads what bmc writes, and writes what bmc reads."""

import json
from pathlib import Path

import dimod
import numpy as np
from dimod.serialization import coo
from scipy.special import logsumexp

from harness import Ratio, run
from run_bmc import BMC, bmc


def log_z(model: dimod.BinaryQuadraticModel) -> float:
    return logsumexp(-dimod.ExactSolver().sample(model).record.energy)


def interop(scratch: Path) -> list[Ratio]:
    for vartype in ("SPIN", "BINARY"):
        model = dimod.generators.gnp_random_bqm(7, 0.6, vartype, random_state=1)
        model.add_quadratic(0, 6, 1e-6 - model.get_quadratic(0, 6, 0))
        model.offset = 0
        (scratch / "theirs.coo").write_text(coo.dumps(model, vartype_header=True))
        run(BMC, "convert", scratch / "theirs.coo", scratch / "ours.coo")
        rounded = coo.loads((scratch / "theirs.coo").read_text())
        assert coo.loads((scratch / "ours.coo").read_text()) == rounded
        np.testing.assert_allclose(bmc("infer", scratch / "theirs.coo")["log_z"], log_z(rounded), rtol=1e-12)

        model.offset = 1.5
        model.relabel_variables({0: "é", 1: (1, "a")})
        (scratch / "theirs.json").write_text(json.dumps(model.to_serializable()))
        run(BMC, "convert", scratch / "theirs.json", scratch / "between.bm")
        run(BMC, "convert", scratch / "between.bm", scratch / "ours.json")
        assert (
            dimod.BinaryQuadraticModel.from_serializable(json.loads((scratch / "ours.json").read_text()))
            == model
        )
        np.testing.assert_allclose(bmc("infer", scratch / "theirs.json")["log_z"], log_z(model), rtol=1e-12)
    print("dimod and bmc read each other's COO and JSON files")
    return []
