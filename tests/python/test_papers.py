import numpy as np
from pytest import approx

from papers import ruf


def test_rufs_encoder_is_solved_while_g_is_large_and_then_spoilt() -> None:
    experiment = ruf.Experiment.run("3-2-3", 3)
    # At weights of 0 all states are as likely: 8 of the outputs, and 64 with the inputs.
    assert experiment.conditional[0] == approx(np.log(8))
    assert experiment.divergence[0] == approx(np.log(64 / 3))
    _, solved, sweep, divergence, spoilt, _ = experiment.row(lasting=0)
    assert (solved, spoilt) == ("24 of 24", "24")
    assert 35 < float(sweep) < 140  # within a factor of 2 of Ruf's
    assert float(divergence) > 1
