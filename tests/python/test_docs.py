"""Runs the code blocks of the pages that a newcomer follows."""

import os
import re
import sys
from pathlib import Path

import pytest

from conftest import BUILD, ROOT, run

# How the warnings begin that a page tells its reader to expect. Any other is an error.
ANNOUNCED = {
    "docs/tutorial.md": [
        "'model' is too wide",
        "with nothing clamped, 'model' is too wide",
        "these states come from",
        "lbfgs did not converge in 2000 iterations",
    ]
}


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/tutorial.md",
        "docs/python.md",
        pytest.param("docs/layers.md", marks=pytest.mark.slow),
    ],
)
def test_a_page_does_what_it_shows(page, monkeypatch):
    Path("examples").symlink_to(ROOT / "examples")
    Path("build").symlink_to(BUILD)
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    printed, script = "", ""
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S):
        if file := re.match(r"(?:#|/\*) (\w+\.\w+)\b", code):
            Path(file[1]).write_text(code)
        elif language == "python":
            script += code
        elif language == "text":
            assert set(code.splitlines()) - {"..."} <= set(printed.splitlines())
        elif language == "sh" and not re.search(r"\./dev |pip install", code):
            printed = run("bash", "-euo", "pipefail", "-c", code)
    assert printed or script
    announced = [f"-Wignore:{start}" for start in ANNOUNCED.get(page, [])]
    run(sys.executable, "-W", "error::UserWarning", *announced, "-c", script)


def test_the_reference_follows_the_docstrings():
    current = run(sys.executable, ROOT / "python/reference.py")
    assert current == (ROOT / "docs/reference.md").read_text(), "run python/reference.py > docs/reference.md"
