"""The installed files, used from a project of their own."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from conftest import BUILD, ROOT, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    first = tmp_path_factory.mktemp("first") / "prefix"
    run("cmake", "--install", BUILD, "--prefix", first)
    return first.rename(tmp_path_factory.mktemp("moved") / "a prefix")


def test_a_cmake_project_links_kernels_and_the_jit(prefix):
    shutil.copytree(Path(__file__).with_name("project"), "project")

    def results():
        run("cmake", "--build", "out")
        return [float(word) for word in (run("out/kernels") + run("out/dynamic")).split()]

    run("cmake", "-S", "project", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    pair, ring, jit, sampled = results()
    assert pair == approx(np.log(4 * np.cosh(0.5)))
    assert ring == jit == approx(np.log((2 * np.cosh(0.3)) ** 5 + (2 * np.sinh(0.3)) ** 5))
    assert sampled == approx(50 * np.log(2), abs=0.01)
    assert "bmc" not in run("readelf", "-d", "out/kernels").replace(str(prefix), "")

    network = Path("project/two spins.bm")
    network.write_text(network.read_text().replace("0.5", "2"))
    assert results()[0] == approx(np.log(4 * np.cosh(2)))


@pytest.mark.parametrize("file", ["bin/bmc", "**/libbmc_jit.so"])
def test_llvm_is_loaded_from_its_own_package(prefix, file):
    # Through a link elsewhere, the .deb would silently lose its dependency on LLVM.
    library = Path(re.search(r"libLLVM\S* => (\S+)", run("ldd", next(prefix.glob(file))))[1])
    assert library.parent.resolve() == library.resolve().parent


def test_the_man_page_and_completions_know_the_options(prefix):
    assert r"\-\-checkpoint\-every" in (prefix / "share/man/man1/bmc.1").read_text()

    def offered(*words):
        script = (
            'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _bmc bmc "${@: -1}" "${@: -2:1}"'
        )
        completions = prefix / "share/bash-completion/completions/bmc.bash"
        return run(
            "bash", "-c", script + '; echo "${COMPREPLY[@]}"', "bash", completions, "bmc", *words
        ).split()

    assert offered("se") == ["search"]
    assert offered("train", "--checkp") == ["--checkpoint-every"]
    assert offered("infer", "--engine", "g") == ["gibbs"]
    assert offered("infer", "net") == []


def test_the_wheels_command_ends_quietly_when_its_reader_does(prefix):
    shutil.copy(ROOT / "python/_bmc_command.py", ".")
    Path("bmc").symlink_to(prefix)
    Path("net.bm").write_text("output s[100]")
    script = '"$0" -c "import _bmc_command as c; c.main()" sample net.bm -n 10000 2>errors | head -c 4'
    assert run("bash", "-c", script, sys.executable) == "s[0]"
    assert Path("errors").read_text() == ""
