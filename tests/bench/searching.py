"""What `bmc search` reaches with its defaults. The test split gives only the final figure."""

import json
import time
from pathlib import Path

from harness import PUBLIC_DATA, Ratio, run, use_cores
from run_bmc import BMC, EXAMPLES, bmc, markdown_table


def search(scratch: Path) -> list[Ratio]:
    found, rows = scratch / "found.bm", []
    asia = [EXAMPLES / "asia.csv", "--weight-column", "probability", "--weight-kind", "distribution"]
    jobs = [
        ("Asia", [*asia, "--inputs", "asia,xray,smoker,dyspnoea"], "--decimatable", asia, "information_gain")
    ]
    for name in ("nltcs", "plants") if PUBLIC_DATA else ():
        train, valid, test = (
            PUBLIC_DATA / "density" / f"{name}.{part}.data" for part in ("train", "valid", "test")
        )
        jobs += [
            (name, [train, "--validation", valid], limit, [test], "loss")
            for limit in ("--decimatable", "--max-width=8")
        ]
    use_cores(2)
    for name, data, limit, test, figure in jobs:
        start = time.perf_counter()
        result = json.loads(run(BMC, "search", *data, limit, "-o", found, "--json"))
        seconds = f"{time.perf_counter() - start:.1f} s"
        score = f"{figure} {bmc('score', found, *test)[figure]:.5g}"
        rows.append([name, limit, str(result["edges"]), str(result["hidden"]), seconds, score])
    use_cores(1)
    print(markdown_table(["data", "limit", "edges", "hidden", "time", "on the test data"], rows))
    return []
