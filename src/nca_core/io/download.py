"""Public files, from the mirror or the network. A file takes its name only once it is checked."""

import hashlib
import logging
import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import pandas as pd

from nca_core.errors import InputError, Unavailable, examples
from nca_core.io.geo import SeriesHead, read_series_head, table_span
from nca_core.io.output import whole_file
from nca_core.io.platform import read_platform
from nca_core.io.transfer import Patience, TransferError, transfer
from nca_core.io.unpack import read_bytes

logger = logging.getLogger(__name__)

_GEO = "https://ftp.ncbi.nlm.nih.gov/geo"
_GEO_PAGES = "https://www.ncbi.nlm.nih.gov/geo"
# The assemblies in the names of NCBI's counts, and the tables of their genes.
_COUNTED = {"Homo sapiens": "GRCh38.p13", "Mus musculus": "GRCm39"}
_HUMAN_GENES = "Human.GRCh38.p13.annot.tsv.gz"

Row = Mapping[str, str]
Check = Callable[[Path], object]


@dataclass(frozen=True)
class Copy:
    """A file's name in a mirror, its addresses, and its checksum if it never changes."""

    file: str
    urls: Sequence[str] = ()
    sha256: str = ""


@dataclass(frozen=True)
class Downloader:
    mirror: str | None = None
    patience: Patience = field(default_factory=Patience)

    def source(self, row: Row, path: str | Path, check: Check = read_bytes) -> None:
        """Get a row of sources.tsv. `check` raises InputError if a file has the wrong content."""
        self._get(_listed(row), path, check)

    def series(self, accession: str, platform: str | None, path: str | Path) -> None:
        """Get a series matrix. A series on several platforms needs one of them named."""
        folder = f"{_geo_folder('series', accession)}/matrix/"
        stems = [f"{accession}-{platform}", accession] if platform else [accession]
        files = [f"{stem}_series_matrix.txt.gz" for stem in stems]

        def check(file: Path) -> None:
            found = read_series_head(file).platforms
            if platform and found not in ([], [platform]):
                raise InputError(f"{file} is on {examples(found)}, not on {platform}.")

        try:
            self._get([Copy(file, [folder + file]) for file in files], path, check)
        except Unavailable as error:
            listed = " ".join(file.name for file in self._in_mirror(f"{accession}-GPL*"))
            if "HTTP 404" in str(error):
                listed += self._listing(folder)
            platforms = sorted(set(re.findall(rf"{accession}-(GPL\d+)_series_matrix", listed)))
            if not platforms or platform in platforms:
                raise
            raise InputError(
                f"{accession} has a file for each of its platforms. Set the dataset's `platform:` "
                f"to the one that you want. Found: {examples(platforms, 50)}."
            ) from None

    def platform(self, accession: str, path: str | Path, listed: Sequence[Row] = ()) -> None:
        """Get a platform's curated annotation or, failing that, the submitter's table.

        A row of `listed` that holds the platform is the last resort.
        """
        curated, submitted = f"{accession}.annot.gz", f"{accession}.txt.gz"
        query = f"{_geo(_GEO_PAGES)}/query/acc.cgi?targ=self&acc={accession}&form=text&view=data"
        copies = [
            Copy(curated, [f"{_geo_folder('platforms', accession)}/annot/{curated}"]),
            Copy(submitted, [query]),
            *(Copy(f"{accession}.{suffix}") for suffix in ("annot", "txt", "soft", "soft.gz")),
            *(copy for row in listed if row["file"] == submitted for copy in _listed(row)),
        ]
        try:
            self._get(copies, path, lambda file: table_span(read_bytes(file), "platform", file))
        except Unavailable as error:
            raise Unavailable(
                f"{error} Or set the dataset's `annotation:` to a file of your own, or to a "
                "platform with the same probes, as GPL96 has GPL571's."
            ) from None

    def platform_of(
        self, series: str | Path, path: str | Path, listed: Sequence[Row], local: Mapping[str, str]
    ) -> None:
        """Get the table that names the rows of a series: its platform's, unless `local` has a path.

        A human sequencing series gets NCBI's table of genes. For other species NCBI has none, so
        the file is empty, and the Entrez ids are translated like any others.
        """
        head = read_series_head(series)
        if not head.has_values:
            return self._counted_genes(head, Path(path))
        if len(head.platforms) != 1 or not re.fullmatch(r"GPL\d+", accession := head.platforms[0]):
            raise InputError(
                f"{series} does not name one platform for all samples. Set the dataset's "
                "`annotation:` to an accession or a file."
            )
        known = Path(local.get(accession) or Path(path).with_name(f"{accession}.platform"))
        if not known.exists():
            return self.platform(accession, path, listed)
        with whole_file(path) as scratch:
            shutil.copyfile(known, scratch)

    def counts_of(self, series: str | Path, accession: str, path: str | Path) -> None:
        """Get NCBI's counts for a sequencing series. A series with values gets an empty file."""
        head = read_series_head(series)
        if head.has_values:
            return Path(path).touch()
        empty = f"{accession} has an empty table, as sequencing series do"
        organisms = _organisms(head)
        if len(organisms) > 1 or organisms[0] not in _COUNTED:
            raise InputError(
                f"{empty}, and NCBI does not count reads of {examples(organisms)}. {head.advice()}"
            )
        file = f"{accession}_raw_counts_{_COUNTED[organisms[0]]}_NCBI.tsv.gz"
        query = f"type=rnaseq_counts&acc={accession}&format=file&file={file}"
        # The second host sometimes serves a bot challenge.
        urls = [
            f"{_geo(_GEO)}/rnaseq_counts/{_stub(accession)}/{file}",
            f"{_geo(_GEO_PAGES)}/download/?{query}",
        ]
        try:
            self._get([Copy(file, urls)], path, _check_counts)
        except Unavailable as error:
            raise Unavailable(
                f"{empty}, so NCBI's own counts were tried. {error}\nNCBI counts most human "
                f"series, but not all. {head.advice()}"
            ) from None

    def supplement(self, accession: str, file: str, path: str | Path) -> None:
        """Get a file that the submitter of a series added to it."""
        url = f"{_geo_folder('series', accession)}/suppl/{quote(file)}"
        self._get([Copy(file, [url])], path, read_bytes)

    def _counted_genes(self, head: SeriesHead, path: Path) -> None:
        if _organisms(head) != ["Homo sapiens"]:
            return path.touch()
        url = f"{_geo(_GEO)}/rnaseq_counts/annot/{_HUMAN_GENES}"
        try:
            self._get([Copy(_HUMAN_GENES, [url])], path, read_platform)
        except Unavailable as error:
            raise Unavailable(
                f"{error} Or set the dataset's `collapse: none`, to have its Entrez ids translated "
                "by nca's own gene tables, in which some symbols differ."
            ) from None

    def _get(self, copies: Sequence[Copy], path: str | Path, check: Check) -> None:
        failures = []
        with whole_file(path) as scratch:
            for copy in copies:
                for file in self._in_mirror(copy.file):
                    _verify(file, file, copy.sha256, check)
                    shutil.copyfile(file, scratch)
                    logger.info("Copied %s.", file)
                    return
            for copy in copies:
                for url in copy.urls:
                    try:
                        transfer(url, scratch, self.patience)
                        _verify(scratch, url, copy.sha256, check)
                    except TransferError as error:
                        failures.append(f"\n  {url}: {error}.")
                    except InputError as error:
                        failures.append(f"\n  {error}")
                    else:
                        logger.info("Downloaded %s.", url)
                        return
            absent = f" The mirror {self.mirror} does not have it." if self.mirror else ""
            raise Unavailable(
                f"Could not get {copies[0].file}.{absent}{''.join(failures)}\nDownload it by hand "
                f"and save it as {Path(path).resolve()}, or under its own name in a folder that "
                "`mirror:` or NCA_MIRROR names."
            )

    def _in_mirror(self, pattern: str) -> list[Path]:
        if not self.mirror:
            return []
        folder = Path(self.mirror).expanduser()
        if not folder.is_dir():
            raise InputError(f"The mirror {self.mirror} is not a folder.")
        return sorted(folder.glob(pattern))

    def _listing(self, folder: str) -> str:
        with TemporaryDirectory() as scratch:
            page = Path(scratch, "listing")
            try:
                transfer(folder, page, self.patience)
            except TransferError:
                return ""
            return page.read_text(encoding="utf-8", errors="replace")


def _listed(row: Row) -> list[Copy]:
    """The row's file, and then its `other_file`: the same data in other bytes, with no checksum."""
    base, other = os.environ.get("NCA_SOURCES_URL"), row.get("other_file")
    urls = row["urls"].split()
    others = [url for url in urls if other and url.endswith(other)]
    copies = [Copy(row["file"], [url for url in urls if url not in others], row["sha256"])]
    copies += [Copy(other, others)] if other else []
    if base:
        return [Copy(c.file, [f"{base.rstrip('/')}/{c.file}"], c.sha256) for c in copies]
    return copies


def _geo_folder(kind: str, accession: str) -> str:
    return f"{_geo(_GEO)}/{kind}/{_stub(accession)}/{accession}"


def _stub(accession: str) -> str:
    return re.sub(r"\d{1,3}$", "nnn", accession)


def _geo(usual: str) -> str:
    return os.environ.get("NCA_GEO_URL", usual).rstrip("/")


def _organisms(head: SeriesHead) -> list[str]:
    return sorted(set(filter(pd.notna, head.samples.get("organism", [])))) or ["Homo sapiens"]


def _check_counts(file: Path) -> None:
    if not re.match(rb'"?GeneID"?\t"?GSM', read_bytes(file)):
        raise InputError(f"{file} is not a table of GeneID and samples.")


def _verify(file: Path, origin: str | Path, sha256: str, check: Check) -> None:
    """Check the content before the checksum, because it says more about what went wrong."""
    try:
        check(file)
    except InputError as error:
        raise InputError(str(error).replace(str(file), str(origin))) from None
    if sha256:
        with file.open("rb") as content:
            found = hashlib.file_digest(content, "sha256").hexdigest()
        if found != sha256:
            raise InputError(
                f"{origin} has the wrong checksum: SHA-256 {found}, not {sha256}. To use another "
                "version on purpose, give its path under `sources:`."
            )
