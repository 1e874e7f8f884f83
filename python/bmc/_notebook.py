"""A model as a picture and a table, for notebooks."""

from __future__ import annotations

import base64
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from bmc import _native
from bmc._views import param_columns

if TYPE_CHECKING:
    from bmc.model import Model

_MOST_ROWS = 20
_MOST_DRAWN = 2_000_000  # units and edges; more would keep the notebook waiting


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _table(model: Model) -> str:
    params = model.params
    shown = np.arange(len(params))
    if len(params) > _MOST_ROWS:
        shown = np.argpartition(-abs(params), _MOST_ROWS)[:_MOST_ROWS]
        shown = shown[np.lexsort((shown, -abs(params[shown])))]
    names = [_native.param_name(model._network, index) for index in shown.tolist()]
    columns = {
        key: column
        for key, column in param_columns(model, names, params[shown]).items()
        if not np.isnan(column).all()
    }
    rows = [
        _row("td", [name, *("" if np.isnan(number) else f"{number:.4g}" for number in numbers)])
        for name, *numbers in zip(names, *columns.values(), strict=True)
    ]
    notes = []
    if len(shown) < len(params):
        notes.append(
            f"These are the {len(shown)} largest of {len(params)} parameters; param_frame() has all."
        )
    if "lower" in columns:
        notes.append("Lower and upper are the ends of 95% intervals.")
    if "standard_error" in columns and model._report and model._report.post_selection:
        notes.append("The same data chose the edges, so the standard errors are too small.")
    header = _row("th", ["parameter", *(key.replace("_", " ") for key in columns)])
    return f"<table><thead>{header}</thead><tbody>{''.join(rows)}</tbody></table><p>{' '.join(notes)}</p>"


def html(model: Model) -> str:
    summary = repr(model)[1:-1]
    if report := model._report:
        loss = "" if report.loss is None else f"; loss {report.loss:.6g}"
        summary += f"{loss}; stopped: {report.stop_reason}"
    parts = [f"<p>{escape(summary)}</p>"]
    if sum(model._network.counts() + model._network.other_counts()) <= _MOST_DRAWN:
        picture = base64.b64encode(_native.svg(model._network).encode()).decode()
        parts.append(
            f'<img alt="the network" style="max-width:100%" src="data:image/svg+xml;base64,{picture}">'
        )
    if len(model.params) > 0:
        parts.append(_table(model))
    return f"<div>{''.join(parts)}</div>"
