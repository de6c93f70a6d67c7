"""Gene sets in the GMT format."""

import re
from pathlib import Path

from nca_core.errors import InputError
from nca_core.io.unpack import read_text


def read_gene_sets(path: str | Path) -> dict[str, list[str]]:
    """Read each set's genes, by its name. A line holds a name, a description and the genes.

    A set named by a bare ontology id takes its description too: "apoptosis (GO:0006915)". Lines
    with the same name make one set.
    """
    sets: dict[str, dict[str, None]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        name, *rest = (field.strip('" ') for field in line.split("\t"))
        if not (name and rest):
            raise InputError(
                f"{path}, line {number}: a GMT line holds a name, a description and genes, "
                "separated by tabs."
            )
        description, *genes = rest
        if re.fullmatch(r"[A-Z]+:\d+", name) and description and "://" not in description:
            name = f"{description} ({name})"
        # Enrichr's older files give each gene a weight: TP53,1.0.
        members = dict.fromkeys(gene.partition(",")[0] for gene in genes if gene)
        if members:
            sets.setdefault(name, {}).update(members)
    if not sets:
        raise InputError(f"{path} holds no gene sets: no line has genes from its third field on.")
    return {name: list(members) for name, members in sets.items()}
