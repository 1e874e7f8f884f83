"""Frames, series, graphs and labels mean in Python what they mean to their own libraries."""

import json
import pickle
from pathlib import Path

import dimod
import networkx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import bmc
from conftest import command

COUNTS = np.array([30, 10, 5, 35])
A, B = np.repeat([1, 1, 0, 0], COUNTS), np.repeat([1, 0, 1, 0], COUNTS)
FIT = np.log([21, 10 / 35, 5 / 35])


def pair():
    return bmc.parse("units binary; output a, b; a -- b")


def fitted():
    model = pair()
    model.params = FIT
    return model


class OtherFrame:
    """Of a library that nobody has heard of."""

    def __init__(self, columns):
        self.columns, self._cells = list(columns), columns

    def __getitem__(self, name):
        return self._cells[name]


@pytest.mark.parametrize("frame", [pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch, OtherFrame])
def test_frames_of_any_library_are_read_by_name(frame):
    data = frame({"b": [*map(bool, B), None], "a": [*np.where(A, "yes", "no").tolist(), None]})
    assert pair().fit(data).params == approx(FIT, abs=1e-6)
    assert fitted().loss(outputs=data).values[[0, 30, 80]] == approx(-np.log([30 / 80, 10 / 80, 1]))
    assert list(bmc.search(data, effort=0.05).output_names) == ["b", "a"]
    assert fitted().log_z(
        frame({"bias(b)": [0.0], "a--b": [np.log(2)], "bias(a)": [np.log(3)]})
    ).total == approx(np.log(11))


@pytest.mark.parametrize("frame", [pl.DataFrame, pa.table])
def test_predict_gives_a_frame_of_the_same_library(frame):
    data = frame({"b": [None, None, 1], "a": [0, None, 1]})
    found = fitted().predict(data, impute=True)
    assert type(found) is type(data)
    assert np.asarray(found["b"]) == approx([0.125, 35 / 80, 1])


def test_series_are_paired_by_their_index():
    frame = pd.DataFrame({"a": [1, 1, 0, 0], "b": [1, 0, 1, 0]}, index=list("wxyz"))
    weights = pd.Series(COUNTS, frame.index).iloc[[2, 0, 3, 1]]
    columns = {"a": frame["a"], "b": frame["b"].iloc[::-1]}
    for data in (frame, columns):
        assert pair().fit(data, weights=weights).params == approx(FIT, abs=1e-6)
    assert fitted().loss(outputs=frame, weights=weights).gradient == approx(0, abs=1e-12)
    conditional = bmc.parse("units binary; input a; output b; a -- b = 2")
    assert conditional.loss(inputs=frame[["a"]], outputs=columns["b"]).total == approx(
        conditional.score(frame).loss
    )
    with pytest.raises(bmc.InputError, match="index of weights does not match"):
        pair().fit(frame, weights=pd.Series(COUNTS))
    with pytest.raises(bmc.InputError, match="'c' has no index"):
        pair().fit(columns | {"c": [1, 2, 3, 4]})


def test_ordered_categories_keep_their_order():
    order = ["Unchecked", "Checked"]
    labels = [order[a] for a in A]
    for data in (
        pd.DataFrame({"a": pd.Categorical(labels, order, ordered=True), "b": B}),
        pl.DataFrame({"a": pl.Series(labels, dtype=pl.Enum(order)), "b": B}),
        pa.table({"a": pa.DictionaryArray.from_arrays(A, order, ordered=True), "b": B}),
    ):
        model = bmc.search(data, effort=0.05)
        assert model.search.on_states["a"] == "Checked" and model.params[0] == approx(FIT[0], abs=0.2)
    with pytest.warns(bmc.Note, match="on is 'Unchecked' for a"):
        bmc.search({"a": labels, "b": B}, effort=0.05)
    assert bmc.search({"a": np.where(A, "Ja, oft", "Nie"), "b": B}, on=["Ja, oft"], effort=0.05).params[0] > 0


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_categories_are_read_by_label_and_predicted_by_state(library):
    order = ["low", "mid", "high"]
    cells = ["high"] * 5 + ["low"] * 2 + ["mid"] * 3 + [None]
    data = pd.DataFrame({"level": pd.Categorical(cells, order[::-1], ordered=True)})
    if library == "polars":
        data = pl.DataFrame({"level": pl.Series(cells, dtype=pl.Enum(order[::-1]))})
    if library == "pyarrow":
        data = pa.table({"level": pa.array(cells).dictionary_encode()})
    model = bmc.parse("output level of 3; states level = low, mid, high").fit(data, standard_errors=True)
    assert model.params == approx(np.log([3 / 2, 5 / 2]), abs=1e-7)
    assert model.training.standard_errors["bias(level:2)"] == approx(np.sqrt(1 / 5 + 1 / 2))
    assert model.score(data, per_row=True).log_p[[0, 5, 10]] == approx(np.log([0.5, 0.2, 1]))
    assert np.asarray(model.predict(data, impute=True)["level:mid"])[[0, 7, 10]] == approx([0, 1, 0.3])
    assert list(np.asarray(model.predict(data, impute=True, map=True)["level"])[[5, 10]]) == [0, 2]


def test_a_search_keeps_the_order_of_a_frames_categories():
    level = pd.Categorical(
        np.where(A + B == 0, "low", np.where(A == B, "high", "mid")), ["low", "mid", "high"]
    )
    data = pd.DataFrame({"site": pd.Categorical(7 * (A + B)), "level": level})
    model = bmc.search(data, inputs="site", effort=0.05)
    assert model.chance_names == ("level:low", "level:mid", "level:high")
    assert list(model.predict(data, map=True)["level"]) == list(A + B)
    with pytest.raises(bmc.InputError, match="none of its unit's 3 states"):
        model.predict({"site": [3]})


def test_a_column_of_lists_is_left_out():
    with pytest.warns(bmc.Note, match="leaving out tags"):
        model = bmc.search(pl.DataFrame({"a": A, "tags": [[row, 0] for row in range(80)]}), effort=0.05)
    assert model.output_names == ("a",)


def test_table_options_are_the_commands():
    frame = pd.DataFrame({"a": np.where(A, 1, np.nan), "b": [-99, *B[1:]], "w": 1 + np.arange(80) % 3})
    header, *lines = frame.to_csv(index=False).splitlines()
    Path("d.csv").write_text("\n".join([header, "Cycle?,Swim?,Weight", *lines]))
    pair().save("net.bm")
    flags = ["--missing=-99", "--empty=off", "--skip-rows=2", "--weight-column=w", "--weight-kind=survey"]
    expected = command("train", "net.bm", "d.csv", "-o", "out.bm", "--standard-errors", *flags)
    searched = command("search", "d.csv", "-o", "out.bm", "--effort=0.05", *flags)
    options = {"missing": -99, "empty": "off", "weights": "w", "weight_kind": "survey"}
    for data, more in (("d.csv", {"skip_rows": [2]}), (frame, {})):
        model = pair().fit(data, standard_errors=True, **options, **more)
        assert model.training.standard_errors == approx(expected["standard_errors"], abs=1e-12)
        assert model.score(data, **options, **more).loss == approx(expected["loss"], abs=1e-12)
        assert model.loss(None, *model.arrays(data, **options, **more)).total == approx(expected["loss"])
        assert len(model.predict(data, impute=True, missing="9,-99", empty="off", **more)) == 80
        with pytest.warns(bmc.Note, match="survey weights"):
            assert bmc.search(data, effort=0.05, **options, **more).search.loss == searched["loss"]
    with pytest.raises(TypeError, match="rows of a file"):
        pair().fit(frame, skip_rows=2)


def test_a_clamp_is_a_label_first_but_true_is_always_on():
    model = bmc.parse('units binary; output a, b; states a = "1", "2"; a -- b')
    model.params = FIT
    for value, mean in ((1, 0.125), ("1", 0.125), (2, 0.75), (True, 0.75), (np.False_, 0.125)):
        assert model.infer({"a": value}).means["b"] == approx(mean)


def test_a_searched_model_stays_marked():
    model = pickle.loads(pickle.dumps(bmc.search({"a": A, "b": B}, effort=0.05)))
    with pytest.warns(bmc.Note, match="post-selection"):
        assert model.fit({"a": A, "b": B}, standard_errors=True).training.post_selection


def test_networkx_weights_are_as_in_networkx():
    graph = networkx.path_graph(3)
    networkx.set_edge_attributes(graph, 0.5, "coupling")
    assert list(bmc.from_networkx(graph, weight=None).params[:2]) == [1, 1]
    with pytest.warns(bmc.Note, match="no edge has the attribute 'cuopling'.*they have 'coupling'"):
        bmc.from_networkx(graph, weight="cuopling")


def test_dimod_labels_keep_their_types():
    labels = ["0", 1.5, 2, "[1]", (1, "a"), "x"]
    bqm = dimod.BQM(dict.fromkeys(labels, 1.0), {("0", 1.5): -1}, 0, "SPIN")
    bmc.from_dimod(bqm).save("a.bm")
    bmc.load("a.bm").save("b.json")
    bmc.load("b.json").save("c.json")
    assert dimod.BQM.from_serializable(json.loads(Path("c.json").read_text())) == bqm
    assert bmc.load("c.json").unit_names[:3] == ("0", "1.5", "2")
