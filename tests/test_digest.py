"""An edit of the library renews the rules and the compiled kernels that use it, and no others."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nca_core

INNER = "from nca_core.compiled import compiled\n@compiled\ndef inner():\n    return {}\n"
INLINED = "from numba.extending import register_jitable as j\n@j\ndef inner():\n    return {}\n"
OUTER = (
    "from nca_core.compiled import compiled\nfrom nca_core.extra.inner import inner\n"
    "@compiled\ndef outer():\n    return inner()\n"
)
CALL = "from nca_core.extra.outer import outer; print('answer', outer())"


@pytest.fixture
def extra(tmp_path):
    """A new folder within a copy of the package."""
    package = tmp_path / "nca_core"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(nca_core.__file__).parent, package, ignore=ignored)
    (package / "extra").mkdir()
    (package / "extra/inner.py").write_text(INNER.format(1))
    (package / "extra/outer.py").write_text(OUTER)
    return package / "extra"


def python(extra, code, **environment):
    site = extra.parents[1]
    environment = {"HOME": str(site), "NUMBA_DEBUG_CACHE": "1"} | environment
    command = [sys.executable, "-B", "-c", code]
    process = subprocess.run(command, cwd=site, env=environment, capture_output=True, text=True)
    return process.stdout + process.stderr


def test_a_scripts_digest_follows_what_it_imports_through_any_number_of_modules(extra):
    (extra.parents[1] / "script.py").write_text("from nca_core.extra import outer\n")
    code = (
        "import pathlib, nca_core.digest as d; print(d.library_digest(pathlib.Path('script.py')))"
    )
    first = python(extra, code)
    (extra / "unused.py").write_text("ANSWER = 1\n")
    assert python(extra, code) == first
    (extra / "inner.py").write_text(INNER.format(2))
    second = python(extra, code)
    (extra / "page.js").write_text("let answer;\n")
    assert len({first, second, python(extra, code)}) == 3


@pytest.mark.slow
@pytest.mark.parametrize("inner", [INNER, INLINED])
def test_editing_a_compiled_function_renews_the_cached_kernels_that_call_it(extra, inner):
    (extra / "inner.py").write_text(inner.format(1))
    assert "answer 1" in python(extra, CALL)
    again = python(extra, CALL)
    assert "data loaded" in again and "data saved" not in again
    (extra / "inner.py").write_text(inner.format(2))
    assert "answer 2" in python(extra, CALL)


@pytest.mark.slow
def test_a_read_only_package_caches_at_home_and_says_so_if_it_cannot(extra, tmp_path):
    # A file in a folder's place stops root too, which permissions would not.
    (extra / "__pycache__").touch()
    assert f"data saved to '{tmp_path}/.cache" in python(extra, CALL)
    refusal = python(extra, CALL, HOME=str(extra / "inner.py")).splitlines()[-1]
    assert "InputError" in refusal and str(extra) in refusal and "NUMBA_CACHE_DIR" in refusal
