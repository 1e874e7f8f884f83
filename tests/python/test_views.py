"""Matrices, graphs, frames, pictures and progress."""

import base64
import io
import pickle
import re
import threading
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pytest import approx

import bmc
from conftest import BUILD, random_terms, randomised, run

SVG = "{http://www.w3.org/2000/svg}"


def drawn(model):
    model.plot("net.svg")
    assert not re.search(r"[ \"Ml-](nan|inf)", Path("net.svg").read_text())
    return ElementTree.parse("net.svg").getroot()


def texts(root):
    return [text.text for text in root.iter(f"{SVG}text")]


def greys(root):
    """The heat map, as it is printed without colour."""
    url = next(root.iter(f"{SVG}image")).get("{http://www.w3.org/1999/xlink}href")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("L"), float)


def test_the_weight_matrix_is_the_inverse_of_from_weights():
    weights, biases = random_terms(5)
    model = bmc.from_weights(weights, biases, names=list("abcde"))
    assert (model.weight_matrix() == weights).all() and (model.biases() == biases).all()
    assert (model.weight_matrix(sparse=True).toarray() == weights).all()
    assert model.weight_matrix(as_frame=True).loc["b", "d"] == weights[1, 3]
    again = bmc.from_weights(model.weight_matrix(as_frame=True), model.biases(as_frame=True)[::-1])
    assert again.source() == model.source()
    tied = bmc.parse("param J = 2; output a, b, c; a -- b = -3 * J; b -- c = 1 fixed; a -- c")
    assert tied.weight_matrix().tolist() == [[0, -6, 0], [-6, 0, 1], [0, 1, 0]]
    with pytest.raises(bmc.InputError, match="param_frame"):
        bmc.parse("output a, b, c; a -- b -- c").weight_matrix()


def test_a_graph_comes_back_as_the_same_machine():
    model = bmc.parse(
        "units binary; temperature 2; offset 3; input real x; output a, b, c; hidden h\n"
        "x -- a = 0.5; a -- h = -1; h -- b = 2 fixed; a -- b = 0; b -- c; bias h = 0.25"
    )
    graph = model.to_networkx()
    assert dict(graph["b"]) == {"h": {"weight": 2}, "c": {}}
    nx.write_graphml(graph, "net.graphml")
    again = bmc.from_networkx(nx.read_graphml("net.graphml"))
    assert (again.input_names, again.hidden_names) == (("x",), ("h",))
    assert again.infer({"x": 0.3}).log_z == approx(model.infer({"x": 0.3}).log_z)
    foreign = nx.Graph([(0, 1)], units="km")
    foreign.nodes[0]["role"] = "hidden"
    assert bmc.from_networkx(foreign).hidden_names == ()


def test_the_frame_of_parameters_has_the_intervals_of_the_present_values():
    model = bmc.parse("units binary; output a, b; a -- b")
    assert model.param_frame()["standard_error"].isna().all()
    counts = np.array([40, 10, 20, 30])
    model.fit([[0, 0], [0, 1], [1, 0], [1, 1]], weights=counts, standard_errors=True)
    ratio, error = np.log(40 * 30 / 200), np.sqrt((1 / counts).sum())  # Woolf's interval
    expected = [ratio, error, ratio - 1.959964 * error, ratio + 1.959964 * error]
    assert list(pickle.loads(pickle.dumps(model)).param_frame().loc["a--b"]) == approx(expected, abs=1e-5)
    assert f"<td>{error:.4g}</td>" in model._repr_html_()
    model.params = model.params + 1
    assert model.param_frame()["lower"].isna().all()


def test_a_lasso_search_gives_bootstrap_intervals_and_its_warnings():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((300, 4)) < 0.4, columns=list("abcd"))
    table["b"] = table.a != (random.random(300) < 0.1)
    model = bmc.search(table, lasso=True, bootstrap=10)
    edge = model.param_frame().loc["a--b"]
    assert edge.lower == model.search.bootstrap["lower"]["a--b"] < edge.value < edge.upper
    assert edge.kept == 1 and edge.standard_error > 0
    assert "standard errors are too small" in model._repr_html_()
    with pytest.warns(bmc.Note) as notes:
        model = bmc.search(table.assign(c=table.c & ~table.d), lasso=True)
    assert model.search.warnings and set(model.search.warnings) <= {str(note.message) for note in notes}


def test_a_notebook_shows_a_bounded_and_escaped_model():
    model = bmc.from_weights([[0, 1], [1, 0]], names=["<script>", "a&b"])
    page = model._repr_html_()
    assert "<script>" not in page and "&lt;script&gt;--a&amp;b" in page
    picture = ElementTree.fromstring(base64.b64decode(re.search(r'base64,([^"]*)', page)[1]))
    assert {"<script>", "a&b"} <= set(texts(picture))
    large = randomised("output v[784]; hidden h[500]; v -- h")
    page = large._repr_html_()
    assert len(page) < 600_000 and page.count("<tr>") == 21
    assert f"<tbody><tr><td>{large.param_names[abs(large.params).argmax()]}<" in page


def test_a_plot_leaves_out_zeros_and_signs_hidden_units():
    model = bmc.parse("output a, b, c, d; hidden h; h -- {a, b} = -2; h -- c = 1; c -- d = 0")
    root = drawn(model)
    assert {"a", "b", "c", "h*", "−2", "1 unit with no edges: d."} <= set(texts(root))
    lines = [path for path in root.iter(f"{SVG}path") if "l" in path.get("d")]
    widths = {path.get("stroke-dasharray") is None: path.get("stroke-width") for path in lines}
    assert float(widths[True]) == 2 * float(widths[False])
    assert [path.get("d").count("M") for path in lines] == [1, 2]
    assert "not trained" in texts(drawn(bmc.parse("output a, b; a -- b")))
    with pytest.raises(bmc.UsageError, match="should end in .svg"):
        model.plot("net.png")


def test_the_command_draws_the_same_without_a_plan():
    model = randomised("output s[60]; s -- s")
    model.save("net.bm")
    model.plot("net.svg")
    assert run(BUILD / "bmc", "explain", "net.bm", "--plot", "-") == Path("net.svg").read_text()


def test_a_grid_is_unfolded_even_if_it_is_not_declared():
    root = drawn(bmc.from_networkx(nx.grid_2d_graph(9, 9), weight=None))
    dots = [[float(dot.get(axis)) for axis in ("cx", "cy")] for dot in root.iter(f"{SVG}circle")]
    places = np.reshape(dots, (9, 9, 2))
    for axis in 0, 1:
        steps = np.diff(places, axis=axis).reshape(-1, 2)
        assert np.linalg.norm(steps - steps.mean(0), axis=1).max() < 0.3 * np.linalg.norm(steps.mean(0))


def test_heat_maps_show_the_weights_even_in_grey():
    def likeness(image, weights):
        zoom = len(image) // len(weights)
        return -np.corrcoef(image[::zoom, ::zoom].ravel(), weights.ravel())[0, 1]

    model = randomised("output s[50]; s -- s")
    assert likeness(greys(drawn(model)), model.weight_matrix()) > 0.98
    model = randomised("input x[20]; output y[70]; x -- y")
    assert likeness(greys(drawn(model)), model.weight_matrix()[:20, 20:]) > 0.98
    model = randomised("input x[7][9]; output y[16]; x -- y")
    image = greys(drawn(model))
    zoom = image.shape[1] // 40
    assert (
        likeness(image[8 * zoom : 15 * zoom, : 9 * zoom], model.weight_matrix()[:63, 67].reshape(7, 9)) > 0.98
    )
    model = randomised("output s[80][80]; for i in 0..80 { for j in 0..79 { s[i][j] -- s[i][j + 1] } }")
    image = greys(drawn(model))
    zoom = len(image) // 160
    assert (
        likeness(image[:: 2 * zoom, zoom : -2 * zoom : 2 * zoom], model.params[:6320].reshape(80, 79)) > 0.98
    )


@pytest.mark.parametrize(
    "text",
    [
        "output a",
        "output a, b; a -- b = 1e300",
        "output a, b; a -- b = 1e-320",
        "output a of 3, b of 4; forbid a:1 -- b:2",
        "output s[30] of 3; s -- s",
        "output s[12]; s -- s -- s = 0.1",
        "output s[2][2]; s -- s = 1",
        "output s[3][1]; s[0][0] -- s[2][0] = 1",
        "output s[12000]; for i in 0..6000 { s[2 * i] -- s[2 * i + 1] = 1 }",
        "output s[4000]; for i in 1..4000 { s[0] -- s[i] = 1 }",
        "hidden h[300]; output v[1][1]; h -- v = -1",
    ],
)
def test_any_network_makes_a_small_and_sound_picture(text):
    assert texts(drawn(bmc.parse(text)))
    assert Path("net.svg").stat().st_size < 600_000


ROWS = np.random.default_rng(0).random((60, 4)) < 0.4


def test_progress_is_told_on_the_calling_thread(capsys):
    model, seen = bmc.parse("output s[4]; s -- s"), []
    model.fit(ROWS, progress=lambda progress: seen.append((threading.current_thread(), progress)))
    assert {thread for thread, _ in seen} == {threading.current_thread()}
    assert (seen[-1][1].restart, seen[-1][1].loss) == (1, approx(model.training.loss))
    assert model.training.converged
    assert not bmc.parse("output s[4]; s -- s").fit(ROWS, iterations=1, progress=True).training.converged
    assert re.search(r"\riteration 1, loss [\d.]+ *\n$", capsys.readouterr().err)
    table = pd.DataFrame({"a": ROWS[:, 0], "b": ROWS[:, 0] | (ROWS[:, 1] & ROWS[:, 2])})
    bmc.search(table, effort=0.01, progress=seen.append)
    assert seen[-1].edges >= 1 and seen[-1].validation_loss > 0
    with pytest.raises(TypeError, match="progress must be"):
        model.fit(ROWS, progress="yes")


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_error_in_the_progress_function_ends_the_fit(error):
    def stop(progress):
        raise error

    model = bmc.parse("output s[4]; s -- s")
    with pytest.raises(error):
        model.fit(ROWS, method="adam", step=1e-9, iterations=10**9, progress=stop)
    assert (model.training is not None) == (error is KeyboardInterrupt)
