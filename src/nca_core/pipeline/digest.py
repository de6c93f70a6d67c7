"""A fingerprint of the library code that a script runs, so that a change to it reruns the rule."""

import hashlib
import re
from functools import cache
from pathlib import Path

_PACKAGES = Path(__file__).parents[2]
_MODULE = re.compile(r"\bnca_core(?:\.\w+)+")
_FROM_PACKAGE = re.compile(r"from (nca_core[\w.]*) import (\([^)]*\)|.*)")


@cache
def _imports(path: Path) -> set[Path]:
    """The library modules that a file names, in an import or in a string for a lazy import."""
    source = path.read_text(encoding="utf-8")
    names = _MODULE.findall(source)
    for package, members in _FROM_PACKAGE.findall(source):
        names += [f"{package}.{member}" for member in re.findall(r"\w+", members)]
    candidates = {_PACKAGES / f"{name.replace('.', '/')}.py" for name in names}
    return {candidate for candidate in candidates if candidate.is_file()}


def library_digest(script: Path) -> str:
    """Hash every library module that `script` imports, directly or not, with its template."""
    modules: set[Path] = set()
    pending = set(_imports(script))
    while pending:
        module = pending.pop()
        modules.add(module)
        pending |= _imports(module) - modules
    templates = {page for module in modules if (page := module.with_suffix(".html")).is_file()}
    content = b"".join(path.read_bytes() for path in sorted(modules | templates))
    return hashlib.sha256(content).hexdigest()[:16]
