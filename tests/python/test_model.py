import copy
import pickle
import signal
import threading
import time
from pathlib import Path

import networkx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from pytest import approx

import bmc
from conftest import EXAMPLES, command, enumerate_spins, random_terms

CLINIC = EXAMPLES / "clinic.csv"
NETWORK = """
input smoker; output cancer, bronchitis, xray
states xray = "clear", "shadow"
smoker -- {cancer, bronchitis}; cancer -- xray
"""
UNUSED = ["asia", "dyspnoea", "tuberculosis"]


def test_infer_sample_and_map_agree_with_enumeration():
    weights, biases = random_terms(6)
    states, chances, log_z = enumerate_spins(weights, biases)
    model = bmc.from_weights(weights, biases)
    result = model.infer(moments=True)
    assert result.exact and result.log_z == approx(log_z, abs=1e-11)
    assert list(result.means.values()) == approx(chances @ states, abs=1e-9)
    assert result.correlations["x1--x4"] == approx(chances @ (states[:, 1] * states[:, 4]), abs=1e-9)
    assert result.magnetization.mean == approx(chances @ states.sum(1), abs=1e-9)
    assert model.sample(20000).mean(0) == approx(chances @ states, abs=0.03)
    assert list(model.map().state.values()) == list(states[chances.argmax()])
    lowest = [list(each["state"].values()) for each in model.map(best=5).states]
    assert lowest == states[np.argsort(-chances)[:5]].tolist()
    assert model.infer({"x0": True, "x2": -1}).log_z == approx(
        log_z + np.log(chances[(states[:, 0] == 1) & (states[:, 2] == -1)].sum()), abs=1e-11
    )


def test_matrices_and_graphs_give_the_same_model():
    weights, biases = random_terms(5)
    graph = networkx.from_numpy_array(weights)
    networkx.set_node_attributes(graph, dict(enumerate(biases)), "bias")
    for model in (
        bmc.from_weights(np.tril(weights), biases),
        bmc.from_weights(scipy.sparse.csr_array(weights), biases),
        bmc.from_weights(pd.DataFrame(weights, columns=["for", 'a"b', "c d", "é", "s[0]"]), biases),
        bmc.from_networkx(graph),
    ):
        assert model.infer().log_z == approx(enumerate_spins(weights, biases)[2], abs=1e-11)
    grid = bmc.from_networkx(networkx.grid_2d_graph(2, 2), hidden=[(0, 0)])
    assert grid.output_names == ("[0,1]", "[1,0]", "[1,1]")
    assert grid.score({(1, 1): [1], (0, 1): [1], (1, 0): [1]}).loss == approx(np.log(8))
    assert grid.infer({(0, 1): 1}, pairs=[((0, 0), (1, 1))]).correlations["[0,0]--[1,1]"] == approx(0)


def test_files_frames_and_arrays_train_as_the_command_does():
    Path("net.bm").write_text(NETWORK)
    expected = command("train", "net.bm", CLINIC, "--weight-column", "count", "-o", "out.bm")["loss"]
    frame = pd.read_csv(CLINIC)
    columns = frame[["smoker", "cancer", "bronchitis", "xray"]]
    for data, options in (
        (CLINIC, {"weights": "count", "ignore": UNUSED}),
        (frame.iloc[::-1, ::-1], {"weights": "count", "ignore": UNUSED}),
        (columns.astype("category").to_dict("series"), {"weights": frame["count"]}),
        (columns.to_numpy(), {"weights": frame["count"]}),
        (columns.isin(["yes", "shadow"]).to_numpy().repeat(frame["count"], axis=0), {}),
    ):
        model = bmc.load("net.bm").fit(data, **options)
        assert model.training.loss == approx(expected, abs=1e-12)
        assert model.score(data, **options).loss == approx(expected, abs=1e-12)
    assert model.params == approx(bmc.load("out.bm").params, abs=1e-6)


def test_predictions_keep_their_rows_even_if_empty():
    model = bmc.parse("output a, b; a -- b = 0.5")
    frame = pd.DataFrame({"b": [None, None, None], "a": pd.array([True, None, False])}, index=[7, 8, 9])
    found = model.predict(frame, impute=True)
    assert list(found.index) == [7, 8, 9]
    assert list(found["b"]) == approx([(1 + np.tanh(0.5)) / 2, 0.5, (1 - np.tanh(0.5)) / 2])
    assert model.score(frame, per_row=True).log_p == approx(np.log([0.5, 1, 0.5]))
    masked = np.ma.masked_array([[1, 1]], [[False, True]])
    for data in (masked, masked.astype(str), np.array([[1, pd.NA]]), [[True, None]]):
        assert model.score(data).loss == approx(np.log(2))


def test_a_model_pickles_copies_and_saves_bit_for_bit():
    model = bmc.load(EXAMPLES / "ladder.bm", {"L": 3}, temperature=2)
    model.params = np.random.default_rng(0).normal(size=len(model.params))
    model.save("saved.bm")
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model), model.copy(), bmc.load("saved.bm")):
        assert twin.log_z().total == model.log_z().total
        twin.temperature = 5
        assert model.temperature == 2


def test_columns_that_are_left_out_for_one_reason_share_a_note():
    table = {"a": [0, 1] * 20, "b": [0, 0, 1, 1] * 10, "ward": ["east"] * 40, "site": ["north"] * 40}
    with pytest.warns(bmc.Note, match=r"leaving out \w+, \w+ \(each is constant\)"):
        bmc.search(table, effort=0.05)


def test_search_finds_a_model_for_a_frame():
    frame = pd.read_csv(CLINIC).assign(ward="east")
    with pytest.warns(bmc.Note, match=r"leaving out ward \(it is constant\)"):
        model = bmc.search(
            frame,
            on="shadow",
            weights="count",
            outputs=["cancer", "bronchitis"],
            decimatable=True,
            effort=0.1,
        )
    assert model.check().decimatable and "xray" in model.input_names
    assert model.score(frame, weights="count", ignore="ward").loss == approx(model.search.loss, abs=1e-10)


def test_a_sampled_answer_says_so():
    with pytest.warns(bmc.Note, match="sampled"):
        result = bmc.parse("output s[50]; s -- s = 0.001").infer(samples=1024)
    assert not result.exact and result.stderr.log_z > 0


@pytest.mark.parametrize(
    ("attempt", "error", "message"),
    [
        (lambda _: bmc.parse("output a\na -- b"), bmc.InputError, r"model:2:6: error: .*'b'[\s\S]*\^"),
        (lambda _: bmc.load("absent.bm"), bmc.InputError, "cannot read 'absent.bm'"),
        (lambda _: bmc.parse(b"output a"), TypeError, "takes text"),
        (lambda _: bmc.parse("output s[50]; s -- s").log_z(), bmc.NoAnswer, "too wide"),
        (lambda _: bmc.from_weights([[0, 1], [2, 0]]), bmc.InputError, "symmetric or triangular"),
        (lambda _: bmc.from_weights(np.eye(2)), bmc.InputError, "diagonal"),
        (lambda _: bmc.from_weights([[0, np.nan], [0, 0]]), bmc.InputError, "x0--x1 is nan"),
        (lambda _: bmc.from_weights([[0]], [np.inf]), bmc.InputError, "the bias of x0 is inf"),
        (lambda _: bmc.from_weights([[0]], units="spin"), bmc.InputError, "'bipolar' or 'binary'"),
        (lambda _: bmc.from_weights([[0]], names=["a\nb"]), bmc.InputError, "line end"),
        (lambda _: bmc.from_networkx(networkx.Graph([(1, "1")])), bmc.InputError, "already declared"),
        (lambda _: bmc.from_networkx(networkx.Graph([(1, 1)])), bmc.InputError, "to itself"),
        (lambda _: bmc.from_networkx(networkx.Graph()), bmc.InputError, "no variables"),
        (lambda _: bmc.from_networkx(networkx.DiGraph()), TypeError, "undirected"),
        (lambda _: bmc.from_weights([[0]], inputs="x0", hidden="x0"), bmc.InputError, "both"),
        (lambda m: m.save("a\0b"), ValueError, "NUL"),
        (lambda m: m.infer(), bmc.InputError, "every input needs a value"),
        (lambda m: m.infer({"smoker": 2}), bmc.InputError, "takes -1 or 1"),
        (lambda m: m.infer({"smoker": 1}, engin="exact"), TypeError, "unknown option 'engin'"),
        (lambda m: m.fit(np.ones((2, 4)), restarts=0), bmc.UsageError, "restarts needs a whole number"),
        (lambda m: m.fit(np.ones((2, 3))), bmc.InputError, "4 visible units"),
        (lambda m: m.fit(np.ones((0, 4))), bmc.InputError, "no rows"),
        (lambda m: m.fit(np.ones(4)), bmc.InputError, "two-dimensional"),
        (lambda m: m.fit(np.ones((2, 4), complex)), TypeError, "real numbers"),
        (lambda m: m.fit([[1, 1, 1, 1], [1, 1, 0.5, 1]]), bmc.InputError, "data:2:3: .*'bronchitis'"),
        (lambda m: m.fit(np.ones((2, 4)), weights=[1]), bmc.InputError, r"shape \(2,\)"),
        (lambda m: m.fit(np.ones((2, 4)), weights=[1, -1]), bmc.InputError, "negative"),
        (lambda m: m.fit({"smoker": [1, 1], "cancer": [1]}), bmc.InputError, "has 1 rows"),
        (lambda m: m.fit(pd.DataFrame({"smoker": [1]})), bmc.InputError, "no column for cancer"),
        (lambda m: setattr(m, "params", [1]), bmc.InputError, r"shape \(6,\)"),
        (lambda m: m.sample(-1, {"smoker": 1}), bmc.UsageError, "whole number"),
    ],
)
def test_mistakes_are_named(attempt, error, message):
    with pytest.raises(error, match=message):
        attempt(bmc.parse(NETWORK))


def torus(side):
    return bmc.load(EXAMPLES / "torus.bm", {"L": side})


@pytest.mark.parametrize(
    "endless",
    [
        lambda: torus(13).infer(max_memory="300M", engine="table"),
        lambda: torus(13).map(max_memory="300M", engine="exact"),
        lambda: torus(200).infer(engine="gibbs", samples=10**6),
        lambda: torus(200).log_z(engine="gibbs"),
        lambda: torus(9).log_z(np.ones((10**5, len(torus(9).params)))),
        lambda: torus(9).log_z(np.ones((10**5, len(torus(9).params))), engine="table"),
        lambda: bmc.parse("output a, b").fit([[1, 0], [0, 0]], method="sign", iterations=10**12),
        lambda: bmc.search(np.random.default_rng(0).integers(2, size=(100, 8)), effort=1e9),
    ],
)
def test_other_threads_run_meanwhile_and_ctrl_c_stops_the_work(endless):
    def press():
        time.sleep(1.5)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=press).start()
    with pytest.raises(KeyboardInterrupt):
        endless()
