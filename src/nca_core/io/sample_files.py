"""A study that comes as several files: which they are, and what each one's sample is called.

The config calls this module, so it imports nothing heavy until files are read.
"""

import glob
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nca_core.errors import InputError, examples
from nca_core.limits import FILES

if TYPE_CHECKING:
    import pandas as pd

SampleFiles = str | Path | Sequence[str | Path] | Mapping[str, str | Path]

_ENDINGS = re.compile(
    r"([._]?ReadsPerGene\.out|\.(genes|isoforms)\.results)?"
    r"(\.(txt|[ct]sv|tab|sf|xlsx?|counts?|htseq|h5|h5ad|rds|gz|bz2|xz))*$"
)


def expand_files(files: SampleFiles) -> dict[str, Path]:
    """Each sample's file or folder, from a pattern, a list of patterns and paths, or a mapping.

    What `*` matches is the name, and what several match is joined by `_`. No other character is
    special. A plain path is named after its file or, if the files share a name, their folders.
    """
    if isinstance(files, Mapping):
        named = [(str(name), Path(path).expanduser()) for name, path in files.items()]
    else:
        given = [files] if isinstance(files, str | os.PathLike) else list(files)
        entries = [Path(entry).expanduser() for entry in given]
        plain = [path for path in entries if "*" not in str(path)]
        named = list(zip(_own_names(plain), plain, strict=True))
        named += [pair for pattern in entries if "*" in str(pattern) for pair in _matches(pattern)]
    if not named:
        raise InputError("`files` names no file.")
    FILES.check(len(named), "`files`")
    if absent := [path for _, path in named if not path.exists()]:
        raise InputError(f"These files do not exist: {examples(absent)}.")
    if twice := _repeated([path.resolve() for _, path in named]):
        raise InputError(f"`files` has {twice[0]} more than once. Give each file once.")
    if twice := _repeated([name for name, _ in named]):
        paths = [path for name, path in named if name == twice[0]]
        raise InputError(
            f"More than one file would be the sample {twice[0]!r}: {examples(paths)}. Put a * for "
            "each part that differs, or name them: `files: {name: path, ...}`."
        )
    return dict(named)


def read_sample_files(files: SampleFiles, **options: Any) -> "pd.DataFrame":
    """The files as one table of rows x samples. `io.joining.join_files` has the options."""
    from nca_core.io.joining import join_files

    return join_files(expand_files(files), **options)


def listed_names(files: Mapping[str, Path], sheet: "pd.DataFrame") -> list[str] | None:
    """The files as a column of the sheet names them: by their paths' ends, or without endings."""
    spellings = [
        {_ENDINGS.sub("", path.name), *("/".join(parts[at:]) for at in range(1, len(parts)))}
        | {str(path), str(path.absolute())}
        for path in files.values()
        for parts in [path.absolute().parts]
    ]
    for _, column in sheet.items():
        cells = {cell.removeprefix("./"): cell for cell in column}
        found = [[cells[name] for name in own if name in cells] for own in spellings]
        names = [own[0] if own else name for name, own in zip(files, found, strict=True)]
        enough = sum(map(bool, found)) >= max(min(len(files), len(cells)), 2)
        if enough and max(map(len, found)) == 1 and not _repeated(names):
            return names
    return None


def _matches(pattern: Path) -> list[tuple[str, Path]]:
    pieces = re.split(r"\*+", str(pattern))
    wildcards = re.compile("([^/]*)".join(map(re.escape, pieces)))
    paths = sorted(glob.glob("*".join(map(glob.escape, pieces))))  # noqa: PTH207
    if not paths:
        folder = next(parent for parent in pattern.parents if parent.is_dir())
        inside = examples(sorted(entry.name for entry in folder.iterdir())) or "nothing"
        raise InputError(
            f"No file matches {pattern}. A * stands for part of one file's or folder's name. "
            f"The folder {folder} holds {inside}."
        )
    found = filter(None, map(wildcards.fullmatch, paths))
    return [
        (
            "_".join(dict.fromkeys(filter(None, match.groups()))) or Path(match[0]).name,
            Path(match[0]),
        )
        for match in found
    ]


def _own_names(paths: list[Path]) -> list[str]:
    """The last part of the paths that tells them all apart, without the formats' endings."""
    parts = [
        [_ENDINGS.sub("", path.name) or path.name, *path.absolute().parts[-2:0:-1]]
        for path in paths
    ]
    distinct = (names for names in zip(*parts, strict=False) if not _repeated(names))
    return list(next(distinct, [own[0] for own in parts]))


def _repeated(items: Sequence[Any]) -> list[Any]:
    return [item for item, count in Counter(items).items() if count > 1]
