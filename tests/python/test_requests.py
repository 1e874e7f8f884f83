"""Python and the command ask the same layer, and a model keeps its plans between calls."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import bmc
from conftest import command

NETWORK = """
input x; output a, b, c; hidden h
x -- {a, h} = 0.3; {a, b, c} -- h = -0.4; a -- b = 0.2; b -- c = 0.7
"""
ROWS = np.array([[1, 1, -1, 1], [-1, 1, 1, 1], [1, -1, -1, 1], [-1, -1, 1, -1], [1, 1, 1, -1]], float)
GAPS = np.array([[1, np.nan, -1, np.nan], [-1, 1, np.nan, np.nan]])


def answers(model, **options):
    return [
        model.predict(ROWS[:, :1], **options).tolist(),
        model.predict(GAPS, impute=True, **options).tolist(),
        model.predict(ROWS[:, :1], map=True, **options).tolist(),
        model.score(ROWS, **options),
        model.score(GAPS, **options),
        model.infer({"x": 1}, **options),
        model.infer({"x": -1}, pairs="a--c", moments=True, **options),
        model.infer({"x": 1, "b": -1}, **options),
        model.sample(20, {"x": 1}, **options).tolist(),
        model.map({"x": -1}, **options),
        model.map({"x": -1, "a": 1}, **options),
    ]


def test_kept_plans_answer_as_a_new_model_does_whatever_changes():
    model = bmc.parse(NETWORK)
    dense = np.random.default_rng(0).normal(size=len(model.params))
    sparse = np.where(np.arange(len(dense)) % 2, dense, 0)
    for params, temperature, options in (
        (sparse, 1, {}),
        (dense, 1, {}),
        (-dense, 3, {"seed": 5}),
        (2 * sparse, 0.5, {}),
        (dense, 1, {"engine": "table"}),
    ):
        model.params, model.temperature = params, temperature
        assert answers(model, **options) == answers(bmc.parse(model.source()), **options)


@pytest.mark.filterwarnings("ignore::bmc.Note")
def test_a_kept_sampler_takes_each_calls_values_and_seed():
    model = bmc.parse(NETWORK)
    for seed in range(2):
        model.params = np.random.default_rng(seed).normal(size=len(model.params))
        options = {"engine": "gibbs", "seed": seed, "samples": 1024}
        assert answers(model, **options) == answers(bmc.parse(model.source()), **options)


def test_a_plan_without_zero_edges_serves_only_while_they_are_zero():
    model = bmc.parse("output s[60]; s -- s")
    edges = np.array(["--" in name for name in model.param_names])
    for pair, weight in (("s[0]--s[1]", 0.5), ("s[0]--s[1]", -2), ("s[2]--s[3]", 0.7)):
        model.params = np.where(edges, weight * (np.array(model.param_names) == pair), 0)
        assert model.infer().log_z == approx(60 * np.log(2) + np.log(np.cosh(weight)), abs=1e-11)
        assert model.map().energy == approx(-abs(weight))
    model.params = np.full(len(edges), 0.001)
    with pytest.warns(bmc.Note, match="sampled"):
        assert not model.infer(samples=1024).exact


def test_a_kept_plan_gives_its_notes_again():
    model = bmc.parse("output s[50]; s -- s = 0.001")
    for _ in range(2):
        with pytest.warns(bmc.Note, match="sampled"):
            model.score(np.ones((1, 50)), samples=1024)


def test_threads_may_share_kept_plans():
    model = bmc.parse(NETWORK)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda seed: answers(model, seed=seed % 2), range(12)))
    assert found == [answers(bmc.parse(NETWORK), seed=seed) for seed in range(2)] * 6


def test_results_have_every_json_key_of_the_command():
    Path("net.bm").write_text(NETWORK)
    np.savetxt("d.csv", ROWS.repeat(4, axis=0), "%d", ",", header="x,a,b,c", comments="")
    model = bmc.load("net.bm")
    for result, arguments in (
        (model.check(), "check net.bm"),
        (model.infer("x=1"), "infer net.bm --clamp x=1"),
        (model.map("x=1"), "map net.bm --clamp x=1"),
        (model.map("x=1", best=3), "map net.bm --clamp x=1 --best 3"),
        (model.score("d.csv"), "score net.bm d.csv"),
        (model.copy().fit("d.csv", l2=0.1).training, "train net.bm d.csv -o out.bm --l2 0.1"),
        (bmc.search("d.csv", effort=0.05).search, "search d.csv -o out.bm --effort 0.05"),
    ):
        expected = command(*arguments.split())
        assert {key: getattr(result, key) for key in expected} == expected
    sampled = command("score", "net.bm", "d.csv", "--engine", "gibbs")["stderr"]
    errors = model.score("d.csv", engine="gibbs").stderr
    assert {key: getattr(errors, key) for key in sampled} == sampled


def test_every_method_takes_the_common_options():
    model, hot = bmc.parse(NETWORK), bmc.parse(NETWORK, temperature=2)
    common = {"temperature": 2, "threads": 1, "max_memory": "1G", "samples": 1024, "schedule": "adaptive"}
    assert answers(model, **common) == answers(hot)
    assert model.check(**common).decimatable
    arrays = model.arrays(ROWS)
    assert model.loss(None, *arrays, **common).total == approx(hot.score(ROWS).loss, abs=1e-12)
    assert model.temperature == 1
    assert model.fit(ROWS, l2=0.1, **common).source() == hot.fit(ROWS, l2=0.1).source()
    with pytest.raises(bmc.UsageError, match="max_memory needs a size"):
        model.log_z(None, *arrays, max_memory="lots")


def test_messages_name_keywords_and_not_flags():
    model = bmc.parse(NETWORK)
    with pytest.raises(bmc.InputError, match="as in clamp='x=1'"):
        model.infer()
    with pytest.raises(bmc.UsageError, match='method="lbfgs" finds its own steps, so step= does not apply'):
        model.fit(ROWS, method="lbfgs", step=1)
    with pytest.raises(bmc.UsageError, match="max_width= excludes decimatable="):
        bmc.search(ROWS, max_width=3, decimatable=True)


def test_a_long_job_is_announced_before_it_runs():
    model = bmc.parse("output s[38]; s -- s = 0.01")  # which would take half an hour
    with warnings.catch_warnings():
        warnings.simplefilter("error", bmc.Note)
        with pytest.raises(bmc.Note, match="expected to take about"):
            model.infer(engine="exact", max_memory="300M")
