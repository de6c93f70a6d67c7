import ast
import platform
import sys
import tomllib
from importlib.metadata import distributions, packages_distributions

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from nca_core.io.catalogue import BUNDLE

PROJECT = tomllib.loads((BUNDLE / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
INTEL_MAC = (sys.platform, platform.machine()) == ("darwin", "x86_64")


def by_name(lines):
    """The requirements that apply on this platform."""
    here = [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate()]
    return {canonicalize_name(each.name): each for each in here}


@pytest.mark.skipif(INTEL_MAC, reason="the pinned Slurm plugin needs a newer NumPy")
def test_every_dependency_and_each_of_theirs_has_a_pin_that_satisfies_it():
    pins = by_name((BUNDLE / "constraints.txt").read_text().splitlines())
    wanted = by_name(PROJECT["dependencies"] + [line for each in EXTRAS.values() for line in each])
    del wanted["nca-core"]
    for name, requirement in wanted.items():
        (pin,) = pins[name].specifier
        assert pin.operator == "=="
        assert pin.version in requirement.specifier, name
        if (found := next(iter(distributions(name=name)), None)) and found.version == pin.version:
            theirs = by_name(line for line in found.requires or () if ";" not in line)
            assert set(theirs) <= set(pins), name


@pytest.mark.slow
def test_every_library_that_the_source_imports_is_declared():
    paths = [*(BUNDLE / "src").rglob("*.py"), *(BUNDLE / "workflow").rglob("*.py")]
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    libraries = {module.split(".")[0] for module in modules} - sys.stdlib_module_names
    # These come with Matplotlib, Pydantic and AnnData.
    libraries -= {"nca_core", "cycler", "pydantic_core", "zarr"}
    homes = packages_distributions()
    declared = by_name(PROJECT["dependencies"] + EXTRAS["decoupler"])
    assert {canonicalize_name(homes[library][0]) for library in libraries} <= set(declared)


def test_the_citation_names_this_version():
    assert yaml.safe_load((BUNDLE / "CITATION.cff").read_text())["version"] == PROJECT["version"]
