"""Small networks, and their answers by enumeration, for every interface of the layers."""

import itertools
from functools import cache

import numpy as np

import bmc

ROWS = 37  # more than two blocks of lanes, with some left over

# Each term is its units, and then its parameter and coefficient, or None and its fixed value.
UNITS = ["x", "a", "h", "b", "c"]
TERMS = [
    ("xa", 1, 1),
    ("xh", 2, 1),
    ("ah", 0, 2),
    ("ab", 3, 1),
    ("hb", None, 0.4),
    ("hc", 4, 1),
    ("bc", 0, -1),
    ("a", 5, 1),
    ("h", 6, 1),
    ("c", None, -0.3),
]
TEMPERATURE, OFFSET = 1.5, 0.25
SOURCE = f"""
temperature {TEMPERATURE}; offset {OFFSET}; param J = 0.3
input x; output a; hidden h; output b, c
x -- a; x -- h; a -- h = 2 * J; a -- b; h -- b = 0.4 fixed; h -- c; b -- c = -J
bias x = 0 fixed; bias b = 0 fixed; bias c = -0.3 fixed
"""
KINDS = ["bipolar conditional", "binary conditional", "bipolar joint"]


@cache
def mixed(kind):
    """It has tied and fixed weights, a hidden unit among the outputs, and a unit with no bias."""
    units, objective = kind.split()
    return bmc.parse(f"units {units}; objective {objective}" + SOURCE)


@cache
def chain(length):
    return bmc.parse(f"output s[{length}]; for i in 1..{length} {{ s[i - 1] -- s[i] }}")


def arguments(model, shared=False, mask_width=None, seed=0):
    """params, inputs, outputs with some cells missing, and a mask."""
    random = np.random.default_rng(seed)
    inputs, outputs = (random.choice([model.off_value, 1], (ROWS, width)) for width in (1, 3))
    outputs[random.random(outputs.shape) < 0.2] = np.nan
    mask = None if mask_width is None else random.random((ROWS, mask_width)) < 0.7
    return random.normal(size=7 if shared else (ROWS, 7)), inputs, outputs, mask


def exponents(model, params, inputs, outputs, mask):
    """For each row, the states that it allows and their -H/T. A unit that it lacks is off, with no terms."""
    for row in range(ROWS):
        own = params if params.ndim == 1 else params[row]
        clamps = {} if inputs is None else {"x": inputs[row, 0]}
        if outputs is not None:
            clamps |= {unit: cell for unit, cell in zip("abc", outputs[row], strict=True) if cell == cell}
        columns = [] if mask is None else zip("abc" if mask.shape[1] == 3 else UNITS, mask[row], strict=True)
        lacking = {unit for unit, has in columns if not has}
        clamps |= dict.fromkeys(lacking, model.off_value)
        choices = [[clamps[unit]] if unit in clamps else [model.off_value, 1] for unit in UNITS]
        states = np.array(list(itertools.product(*choices)))
        total = np.full(len(states), -OFFSET)
        for units, parameter, coefficient in TERMS:
            if not lacking & set(units):
                weight = coefficient * (1 if parameter is None else own[parameter])
                total += weight * states[:, [UNITS.index(unit) for unit in units]].prod(1)
        yield states, total / TEMPERATURE


def log_z(model, *arrays):
    return np.array([np.logaddexp.reduce(each) for _, each in exponents(model, *arrays)])


def loss(model, params, inputs, outputs, mask):
    free = log_z(model, params, None if model.is_joint else inputs, None, mask)
    return free - log_z(model, params, inputs, outputs, mask)


def likeliest(model, *arrays):
    return np.array([states[each.argmax()] for states, each in exponents(model, *arrays)])


def slopes(values, array):
    """Of each row's value by each column of the array, from central differences."""
    steps = 1e-5 * np.eye(array.shape[-1])
    return np.column_stack([(values(array + step) - values(array - step)) / 2e-5 for step in steps])


def gradients(quantity, model, weights, params, inputs, outputs, mask):
    """Of the weighted sum of the values, by params and by inputs."""
    by_param = weights[:, None] * slopes(lambda moved: quantity(model, moved, inputs, outputs, mask), params)
    by_input = weights[:, None] * slopes(lambda moved: quantity(model, params, moved, outputs, mask), inputs)
    return by_param.sum(0) if params.ndim == 1 else by_param, by_input
