"""What `bmc search` reaches with its defaults. The test split gives only the final figure."""

import csv
import json
import time
from pathlib import Path

import numpy as np

from harness import PUBLIC_DATA, Ratio, run, use_cores
from run_bmc import BMC, EXAMPLES, bmc, markdown_table


def tree_loss(train: np.ndarray, test: np.ndarray, prior: float) -> float:
    """Of a Chow-Liu tree on states numbered from 0. Missing cells are -1, and are summed out.

    Each pair's table comes from the rows that have both cells, and `prior` observations of independent units.
    """
    states = [np.eye(column.max() + 2)[:, :-1] for column in np.vstack([train, test]).T]
    seen = [one_hot[column] for one_hot, column in zip(states, train.T, strict=True)]
    shares = [(cells.sum(0) + 0.5) / (cells.sum() + 0.5 * cells.shape[1]) for cells in seen]

    def table(a: int, b: int) -> np.ndarray:
        counts = seen[a].T @ seen[b] + prior * np.outer(shares[a], shares[b])
        return counts / counts.sum()

    def information(joint: np.ndarray) -> float:
        return float((joint * np.log(joint / np.outer(joint.sum(1), joint.sum(0)))).sum())

    units = range(len(seen))
    worth = {(a, b): information(table(a, b)) for a in units for b in units}
    parents = {0: 0}
    while len(parents) < len(units):
        a, b = max((pair for pair in worth if pair[0] in parents and pair[1] not in parents), key=worth.get)
        parents[b] = a
    below = [one_hot[column] + (column < 0)[:, None] for one_hot, column in zip(states, test.T, strict=True)]
    for child, parent in list(parents.items())[:0:-1]:
        joint = table(parent, child)
        below[parent] = below[parent] * (below[child] @ (joint / joint.sum(1, keepdims=True)).T)
    return float(-np.log(below[0] @ shares[0]).mean())


def split_survey(source: Path, train: Path, test: Path) -> float:
    """Holds out every fifth row of bfi.csv. Returns the tree's loss there, with its best prior."""
    with source.open() as file:
        header, *rows = csv.reader(file)
    parts = [row for index, row in enumerate(rows) if index % 5], rows[::5]
    for path, part in zip((train, test), parts, strict=True):
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([header, *part])
    used = [index for index, name in enumerate(header) if name not in ("rownames", "age")]
    cells = [np.array([[int(row[index] or 0) - 1 for index in used] for row in part]) for part in parts]
    return min(tree_loss(*cells, prior) for prior in (1, 10, 30, 100, 200, 300, 1000))


def search(scratch: Path) -> list[Ratio]:
    found, rows = scratch / "found.bm", []
    asia = [EXAMPLES / "asia.csv", "--weight-column", "probability", "--weight-kind", "distribution"]
    jobs = [
        (
            "Asia",
            [*asia, "--inputs", "asia,xray,smoker,dyspnoea"],
            ["--decimatable"],
            asia,
            "information_gain",
        )
    ]
    limits = ([], ["--decimatable"])
    for name in ("nltcs", "plants", "pumsb_star") if PUBLIC_DATA else ():
        train, valid, test = (
            PUBLIC_DATA / "density" / f"{name}.{part}.data" for part in ("train", "valid", "test")
        )
        jobs += [(name, [train, "--validation", valid], limit, [test], "loss") for limit in limits]
    if PUBLIC_DATA:
        train, test = scratch / "bfi_train.csv", scratch / "bfi_test.csv"
        loss = split_survey(PUBLIC_DATA / "tables" / "bfi.csv", train, test)
        rows.append(["bfi", "Chow-Liu tree", "26", "0", "", f"loss {loss:.5g}"])
        unused = ["--ignore", "rownames,age"]
        jobs += [("bfi", [train], limit, [test, *unused], "loss") for limit in limits]
    use_cores(2)
    for name, data, limit, test, figure in jobs:
        start = time.perf_counter()
        result = json.loads(run(BMC, "search", *data, *limit, "-o", found, "--json"))
        seconds = f"{time.perf_counter() - start:.1f} s"
        score = f"{figure} {bmc('score', found, *test)[figure]:.5g}"
        rows.append([name, " ".join(limit), str(result["edges"]), str(result["hidden"]), seconds, score])
    use_cores(1)
    print(markdown_table(["data", "limit", "edges", "hidden", "time", "on the test data"], rows))
    return []
