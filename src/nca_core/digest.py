"""Fingerprints of the library code behind a script or a kernel, so that an edit renews results."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_PACKAGES = Path(__file__).parents[1]
_MODULE = re.compile(r"\bnca_core(?:\.\w+)+")
_FROM_PACKAGE = re.compile(r"from (nca_core[\w.]*) import (\([^)]*\)|.*)")
_COMPILES = re.compile(rb"^(from|import) (numba|nca_core\.compiled)\b", re.MULTILINE)
_TEMPLATES = (".html", ".css", ".js")


@cache
def _imports(path: Path) -> set[Path]:
    """The library modules that a file names, in an import or in a string for a lazy import."""
    source = path.read_text(encoding="utf-8")
    names = _MODULE.findall(source)
    for package, members in _FROM_PACKAGE.findall(source):
        names += [f"{package}.{member}" for member in re.findall(r"\w+", members)]
    candidates = {_PACKAGES / f"{name.replace('.', '/')}.py" for name in names}
    return {candidate for candidate in candidates if candidate.is_file()}


def _reached(path: Path) -> set[Path]:
    modules: set[Path] = set()
    pending = set(_imports(path))
    while pending:
        module = pending.pop()
        modules.add(module)
        pending |= _imports(module) - modules
    return modules


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()[:16]


@cache
def library_digest(script: Path) -> str:
    """Hash a script, every library module that it imports, directly or not, and their templates."""
    modules = _reached(script)
    beside = {path for folder in {m.parent for m in modules} for path in folder.iterdir()}
    templates = {path for path in beside if path.suffix in _TEMPLATES}
    return _digest([script]) + _digest(modules | templates)


@cache
def kernel_digest(module: Path) -> str:
    """Hash the modules whose compiled functions this one could call, and how they are compiled."""
    return _digest(path for path in _reached(module) if _COMPILES.search(path.read_bytes()))
