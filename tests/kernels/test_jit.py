import ast
import importlib
import os
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import fastvc
from fastvc import kernels
from fastvc.kernels.cache import outside_constants

SCRIPT = """
import fastvc
from fastvc.kernels import jit
jit.on_first_compile(lambda: print("compiling"))
print(fastvc.HistogramEqualizer(1).fit([0, 1], [0, 2]).transform([0.25])[0].round(3))
"""


def start(cache):
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(cache),
        "PYTHONPATH": str(Path(fastvc.__file__).parents[1]),
    }
    return subprocess.Popen(
        [sys.executable, "-P", "-c", SCRIPT], env=environment, stdout=subprocess.PIPE, text=True
    )


def words(process):
    return process.communicate(timeout=120)[0].split()


def test_cold_cache_in_several_processes_then_warm(tmp_path):
    for process in [start(tmp_path) for _ in range(3)]:
        assert words(process)[-1] == "0.5"
    assert words(start(tmp_path)) == ["0.5"]


def test_works_without_a_writable_cache(tmp_path):
    (tmp_path / "file").touch()
    assert words(start(tmp_path / "file" / "cache")) == ["compiling", "0.5"]


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda code: code[:-99], lambda code: code[:999] + bytes(999) + code[1998:]],
    ids=["empty", "cut", "zeroed"],
)
def test_a_damaged_cache_file_is_compiled_again(tmp_path, damage):
    words(start(tmp_path))
    for path in tmp_path.glob("*/*/*"):
        path.write_bytes(damage(path.read_bytes()))
    assert words(start(tmp_path)) == ["compiling", "0.5"]
    assert words(start(tmp_path)) == ["0.5"]


def test_the_cache_is_named_after_all_that_the_code_depends_on(tmp_path):
    package = shutil.copytree(Path(fastvc.__file__).parent, tmp_path / "fastvc")

    def name(prelude="", **settings):
        script = f"{prelude}\nfrom fastvc.kernels import cache; print(cache.FOLDER)"
        return subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | settings
        )

    names = [name(), name(NUMBA_CPU_NAME="generic")]
    assert name() == names[0]
    names.append(name("import llvmlite.binding as llvm; llvm.get_host_cpu_name = lambda: 'z80'"))
    (package / "kernels" / "deep").mkdir()
    for file in "kernels/jit.py", "kernels/deep/new.py", "audio.py":
        with (package / file).open("a") as source:
            source.write("MAX_PEAK = 32.0\n")
        names.append(name())
    assert len(set(names)) == 6


def test_kernels_take_no_constant_from_outside_that_the_name_misses():
    taken = {
        alias.name
        for path in Path(kernels.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("fastvc.")
        if not node.module.startswith("fastvc.kernels")
        for alias in node.names
    }
    assert set() < set(filter(str.isupper, taken)) <= outside_constants().keys()


def test_warmup_compiles_every_kernel_once_with_the_shared_options():
    fastvc.warmup()
    modules = [
        importlib.import_module(module.name)
        for module in pkgutil.walk_packages(kernels.__path__, "fastvc.kernels.")
    ]
    found = {
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, numba.core.dispatcher.Dispatcher)
    }
    assert len(found) > 25
    assert kernels.streams.engine.process_content.targetoptions["nogil"]
    for function in found:
        assert function.targetoptions["error_model"] == "numpy"
        # A second signature would be compiled in the middle of someone's work.
        assert len(function.signatures) == 1, (function, function.signatures)
