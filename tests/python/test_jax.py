"""bmc.jax against enumeration, under each of JAX's transformations."""

import gc
import sys
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from pytest import approx

import bmc.jax
import layer_cases as cases
from conftest import run
from layer_cases import KINDS, ROWS, arguments, chain, mixed

COTANGENT = np.linspace(-1, 2, ROWS)


@pytest.fixture(autouse=True)
def float64():
    before = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", True)
    yield
    jax.config.update("jax_enable_x64", before)


def assert_close(found, expected, tolerance=1e-7):
    for mine, theirs in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert mine.shape == theirs.shape
        assert np.asarray(mine, float) == approx(np.asarray(theirs, float), abs=tolerance, nan_ok=True)


@pytest.mark.parametrize(("kind", "mask_width"), list(zip(KINDS, [None, 3, None], strict=True)))
@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("name", ["log_z", "loss"])
def test_both_modes_match_enumeration(kind, mask_width, shared, name):
    model, quantity = mixed(kind), getattr(cases, name)
    params, inputs, outputs, mask = arrays = arguments(model, shared, mask_width)
    layer = partial(getattr(bmc.jax, name), model, outputs=outputs, mask=mask)
    expected = cases.gradients(quantity, model, COTANGENT, *arrays)
    values, pull_back = jax.vjp(layer, params, inputs)
    assert_close(values, quantity(model, *arrays), 1e-12)
    assert_close(pull_back(COTANGENT), expected)
    assert_close(
        pull_back(np.full(ROWS, -0.5)), cases.gradients(quantity, model, np.full(ROWS, -0.5), *arrays)
    )
    assert_close(jax.grad(lambda moved: COTANGENT @ layer(params, moved))(inputs), expected[1])
    tangents = np.cos(params), np.sin(inputs + 1)
    change = sum(np.sum(gradient * tangent) for gradient, tangent in zip(expected, tangents, strict=True))
    assert COTANGENT @ jax.jvp(layer, (params, inputs), tangents)[1] == approx(change, abs=1e-6)


def test_vmap_makes_rows_of_one_call():
    model = mixed(KINDS[0])
    params, inputs, outputs, _ = arguments(model, shared=True)
    jacobian = cases.slopes(lambda moved: cases.loss(model, moved, inputs, outputs, None), params)

    def one_row(params, inputs, outputs):
        return bmc.jax.loss(model, params, inputs, outputs)[0]

    def mapped(params):
        return jax.vmap(one_row, (None, 0, 0))(params, inputs, outputs)

    program = jax.jit(mapped).lower(params).as_text()
    assert program.count("custom_call @bmc_layer") == 1
    assert "while" not in program and "callback" not in program
    assert_close(jax.grad(lambda shared: COTANGENT @ mapped(shared))(params), COTANGENT @ jacobian)
    assert_close(jax.vmap(jax.grad(one_row), (None, 0, 0))(params, inputs, outputs), jacobian)
    for transform in (jax.jacfwd, jax.jacrev):
        assert_close(transform(mapped)(params), jacobian)


def test_an_ensemble_has_shared_parameters_for_each_member():
    model = mixed(KINDS[2])
    members, inputs, outputs, _ = arguments(model)
    members = members[:3]

    def total(params):
        return COTANGENT @ bmc.jax.loss(model, params, inputs, outputs)

    expected = [
        cases.gradients(cases.loss, model, COTANGENT, own, inputs, outputs, None)[0] for own in members
    ]
    assert_close(jax.vmap(jax.grad(total), 1)(members.T), np.array(expected))
    assert_close(jax.grad(lambda each: jax.vmap(total)(each).sum())(members), np.array(expected))
    assert_close(jax.jacfwd(lambda each: jax.vmap(total)(each).sum())(members), np.array(expected))


@pytest.mark.parametrize("dtype", [jnp.float32, jnp.bfloat16, jnp.float16])
@pytest.mark.parametrize("shared", [False, True])
def test_many_short_floats_are_rounded_once(dtype, shared):
    model, random = chain(9), np.random.default_rng(0)
    params = jnp.asarray(random.normal(size=17 if shared else (20001, 17)), dtype)
    outputs = random.choice([-1, 1], (20001, 9))
    values, pull_back = jax.vjp(partial(bmc.jax.loss, model, outputs=outputs), params)
    (gradient,) = pull_back(jnp.ones_like(values))
    exact = model.loss(np.asarray(params, float), None, outputs)
    for found, expected in [(values, exact.values), (gradient, 20001 * exact.gradient)]:
        assert found.dtype == dtype
        precision = jnp.finfo(dtype)
        np.testing.assert_allclose(
            np.asarray(found, float),
            expected,
            rtol=0.501 * float(precision.eps),
            atol=1e-10 + float(precision.tiny),
        )


def test_a_bad_value_spoils_only_its_own_row():
    model = mixed(KINDS[0])
    params, inputs, outputs, _ = arguments(model)

    def answers(params):
        values, pull_back = jax.vjp(partial(bmc.jax.loss, model, outputs=outputs), params, inputs)
        return [values, *pull_back(COTANGENT), bmc.jax.likeliest(model, params, inputs, outputs)]

    expected = [np.array(each) for each in answers(params)]
    params[3, 1], params[4, 2], params[9, 0], inputs[20], outputs[36, 1] = np.nan, np.inf, 1e301, 0.5, 7
    for each in expected:
        each[[3, 4, 9, 20, 36]] = np.nan
    assert_close(answers(params), expected, 1e-12)
    values, gradient, *_ = answers(params[0])
    assert list(np.flatnonzero(np.isnan(values))) == [20, 36]
    assert np.isnan(gradient).all()


def test_states():
    model = mixed(KINDS[0])
    params, inputs, outputs, mask = arrays = arguments(model, mask_width=3)
    assert_close(
        bmc.jax.likeliest(model, params, inputs, outputs, mask=mask), cases.likeliest(model, *arrays)
    )
    assert not jax.grad(lambda own: bmc.jax.likeliest(model, own, inputs).sum())(params).any()
    keys = jax.random.split(jax.random.key(0), 4000)
    draws = jax.vmap(lambda key: bmc.jax.draw(model, params, inputs, outputs, mask=mask, key=key))(keys)
    assert_close(draws[5], bmc.jax.draw(model, params, inputs, outputs, mask=mask, key=keys[5]))
    means = [jax.nn.softmax(each) @ states for states, each in cases.exponents(model, *arrays)]
    assert_close(draws.mean(0), np.array(means), 5 / np.sqrt(4000))


def test_eager_calls_compile_once(caplog):
    gradient = jax.grad(lambda params: bmc.jax.log_z(chain(4), params).sum())
    gradient(np.ones((3, 7)))
    with jax.log_compiles():
        gradient(np.zeros((3, 7)))
    assert not caplog.records


def test_a_program_keeps_its_model_alive():
    model = bmc.parse("output a")
    program = jax.jit(partial(bmc.jax.log_z, model)).lower(np.zeros(1)).compile()
    del model
    jax.clear_caches()
    gc.collect()
    assert program(np.ones(1)) == approx(np.log(2 * np.cosh(1)))


def test_no_rows_no_parameters_and_no_jit():
    assert bmc.jax.loss(chain(4), np.ones((0, 7)), None, np.ones((0, 4))).shape == (0,)
    gradient = jax.grad(lambda params: bmc.jax.loss(chain(4), params, None, np.ones((0, 4))).sum())
    assert_close(gradient(np.ones(7)), np.zeros(7))
    with jax.disable_jit():
        assert bmc.jax.log_z(bmc.parse("output a; bias a = 0 fixed")) == approx(np.log(2))


def test_mistakes_in_shape_and_order_are_errors():
    with pytest.raises(bmc.InputError, match=r"params must have shape \(7,\) or \(rows, 7\), not \(3,\)"):
        bmc.jax.log_z(chain(4), np.ones(3))
    with pytest.raises(bmc.NoAnswer, match="too wide"):
        bmc.jax.log_z(bmc.parse("output s[70]; s -- s"))
    for outputs in (None, np.ones((2, 4))):
        with pytest.raises(NotImplementedError, match="only first derivatives"):
            jax.hessian(lambda params, y=outputs: bmc.jax.log_z(chain(4), params, None, y).sum())(np.ones(7))


def test_gradients_are_summed_over_the_devices_of_shard_map(monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "--xla_force_host_platform_device_count=2")
    script = """
import bmc, bmc.jax, jax, numpy as np
from jax.sharding import Mesh, PartitionSpec as P
model = bmc.parse("output a, b; a -- b")
outputs = np.array([[1, 1], [1, -1], [-1, -1], [1, 1]])
for params, spec in [(np.ones(3), P()), (np.ones((4, 3)), P("d"))]:
    layer = lambda params, outputs: bmc.jax.loss(model, params, None, outputs)
    layer = jax.shard_map(layer, mesh=Mesh(jax.devices(), ["d"]), in_specs=(spec, P("d")), out_specs=P("d"))
    found = jax.grad(lambda params: layer(params, outputs) @ np.arange(4) / 6)(params)
    print(abs(found - model.loss(params, None, outputs, np.arange(4)).gradient).max())
"""
    assert list(map(float, run(sys.executable, "-c", script).split())) == approx([0, 0], abs=1e-6)


def test_a_build_without_the_header_of_xla_calls_back():
    script = """
import bmc, jax, numpy as np
bmc._native.xla_handler = lambda: None
import bmc.jax
model, params = bmc.parse("output a"), jax.numpy.ones((2, 1), "bfloat16")
slope = jax.jit(jax.grad(lambda params: bmc.jax.log_z(model, params).sum()))
assert "callback" in slope.lower(params).as_text()
print(float(slope(params)[1, 0]))
"""
    assert float(run(sys.executable, "-c", script)) == approx(np.tanh(1), abs=2**-9)
