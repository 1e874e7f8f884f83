"""bmc.torch against enumeration, with the real PyTorch."""

import gc

import numpy as np
import pytest
from pytest import approx

import bmc
import layer_cases as cases
from conftest import EXAMPLES
from layer_cases import KINDS, ROWS, arguments, chain, mixed

pytestmark = pytest.mark.slow

COTANGENT = np.linspace(-1, 2, ROWS)


@pytest.fixture
def torch():
    """Imported only by the tests that run, since plain `./dev test` lacks it."""
    import torch

    import bmc.torch  # noqa: F401

    return torch


def tensors(torch, arrays):
    params, inputs, outputs, mask = (None if each is None else torch.tensor(each) for each in arrays)
    return params.requires_grad_(), inputs.requires_grad_(), outputs, mask


@pytest.mark.parametrize(("kind", "mask_width"), list(zip(KINDS, [None, 5, None], strict=True)))
@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("name", ["log_z", "loss"])
def test_autograd_matches_enumeration(torch, kind, mask_width, shared, name):
    model, quantity, layer = mixed(kind), getattr(cases, name), getattr(bmc.torch, name)
    arrays = arguments(model, shared, mask_width)
    params, inputs, outputs, mask = tensors(torch, arrays)
    values = layer(model, params, inputs, outputs, mask=mask)
    values.backward(torch.tensor(COTANGENT))
    by_param, by_input = cases.gradients(quantity, model, COTANGENT, *arrays)
    assert values.detach().numpy() == approx(quantity(model, *arrays), abs=1e-12)
    assert params.grad.numpy() == approx(by_param, abs=1e-7)
    assert inputs.grad.numpy() == approx(by_input, abs=1e-7)
    alone = layer(model, arrays[0], inputs, arrays[2], mask=arrays[3]) @ torch.tensor(COTANGENT)
    assert torch.autograd.grad(alone, inputs)[0].numpy() == approx(by_input, abs=1e-7)


@pytest.mark.parametrize("shared", [False, True])
def test_one_compiled_graph_follows_the_rows_and_the_model(torch, shared):
    @torch.compile(fullgraph=True)
    def answers(model, params, inputs, outputs, mask):
        total = bmc.torch.loss(model, 2 * params, inputs, outputs, mask=mask).sum()
        states = bmc.torch.likeliest(model, params, inputs, outputs, mask=mask)
        return total, states, bmc.torch.draw(model, params, inputs, outputs)

    torch.compiler.reset()
    for kind, rows in [(KINDS[0], ROWS), (KINDS[0], 5), (KINDS[1], 6)]:
        model = mixed(kind)
        arrays = [each if each.ndim == 1 else each[:rows] for each in arguments(model, shared, 3)]
        given = tensors(torch, arrays)
        total, states, draws = answers(model, *given)
        total.backward()
        expected = model.loss(2 * arrays[0], *arrays[1:3], mask=arrays[3])
        assert total.item() == approx(rows * expected.total, abs=1e-11)
        assert given[0].grad.numpy() == approx(2 * rows * expected.gradient, abs=1e-11)
        assert (states.numpy() == model.likeliest(*arrays[:3], mask=arrays[3])).all()
        assert np.isin(draws, [model.off_value, 1]).all()
        assert ((draws[:, [1, 3, 4]] == given[2]) | given[2].isnan()).all()


def test_the_models_own_parameters_are_the_default(torch):
    model = bmc.parse("input real x; output a; x -- a = 2")
    layer = torch.compile(
        lambda inputs: bmc.torch.log_z(model, None, inputs), fullgraph=True, backend="aot_eager"
    )
    for weight in (2, 3):
        model.params = [weight, 0]
        assert layer(torch.ones(1, 1)).item() == approx(np.log(2 * np.cosh(weight)))


@pytest.mark.parametrize("name", ["float32", "bfloat16", "float16"])
def test_short_floats_strides_and_bad_rows(torch, name):
    dtype = getattr(torch, name)
    params = torch.randn(17, 50, generator=torch.Generator().manual_seed(0)).to(dtype).T
    exact = chain(9).loss(params.double().numpy(), None, np.ones((50, 9)))
    params[0, 0] = torch.nan
    values = bmc.torch.loss(chain(9), params.requires_grad_(), None, torch.ones(50, 9, dtype=torch.long))
    values.sum().backward()
    for found, expected in [(values.detach(), exact.values), (params.grad, 50 * exact.gradient)]:
        assert found.dtype == dtype
        assert found[0].isnan().all()
        precision = torch.finfo(dtype)
        np.testing.assert_allclose(
            found[1:].double(), expected[1:], 0.501 * precision.eps, 1e-12 + precision.tiny
        )


def test_draws_follow_the_generator(torch):
    params = torch.tensor([0.5], requires_grad=True).expand(10000, 1)
    model = bmc.parse("output a")
    first, again, other = (
        bmc.torch.draw(model, params, generator=torch.Generator().manual_seed(seed)) for seed in (0, 0, 1)
    )
    assert first.equal(again) and not first.equal(other) and not first.requires_grad
    assert first.mean().item() == approx(np.tanh(0.5), abs=0.05)


def test_a_padded_tagger_has_the_slopes_of_its_loss(torch):
    tagger = bmc.load(EXAMPLES / "tagger.bm", {"N": 4})
    params = torch.tensor(np.random.default_rng(0).normal(size=(3, 45)), requires_grad=True)
    mask = torch.arange(4) < torch.tensor([[4], [2], [1]])
    tags = bmc.torch.likeliest(tagger, params, mask=mask).long()
    assert torch.autograd.gradcheck(
        lambda moved: bmc.torch.loss(tagger, moved, None, tags, mask=mask), params
    )


def test_a_graph_keeps_its_model_alive(torch):
    params = torch.ones(1, requires_grad=True)
    values = bmc.torch.log_z(bmc.parse("output a"), params, None, torch.full((2, 1), torch.nan))
    gc.collect()
    values.sum().backward()
    assert params.grad.item() == approx(2 * np.tanh(1))


def test_mistakes_in_shape_and_order_are_errors(torch):
    with pytest.raises(bmc.InputError, match=r"outputs must have shape \(rows, 4\), not \(2, 3\)"):
        bmc.torch.loss(chain(4), torch.ones(7), None, torch.ones(2, 3))
    params = torch.ones(7, requires_grad=True)
    for outputs in (None, torch.ones(2, 4)):
        total = bmc.torch.log_z(chain(4), params, None, outputs).sum()
        (gradient,) = torch.autograd.grad(total, params, create_graph=True)
        with pytest.raises(NotImplementedError, match="only first derivatives"):
            gradient.sum().backward()
