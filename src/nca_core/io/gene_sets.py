"""Gene sets in the GMT format."""

import re
import sys
from pathlib import Path

from nca_core.errors import InputError
from nca_core.io.unpack import read_text


def holds_gene_sets(content: bytes) -> bool:
    """Whether the first lines are long lists of distinct names, as in Enrichr's .txt files."""
    lines = [line.strip().split(b"\t") for line in content[: 1 << 20].split(b"\n", 20)[:20]]
    lists = [line[2:] for line in lines if len(line) > 1]
    cells = [cell for genes in lists for cell in genes]
    return (
        len(cells) > 12 * len(lists)
        and all(len(set(genes)) > 0.9 * len(genes) and all(genes) for genes in lists if genes)
        and sum(cell[:1].isalpha() and b" " not in cell for cell in cells) > 0.9 * len(cells)
    )


def read_gene_sets(path: str | Path) -> dict[str, list[str]]:
    """Read each set's genes, by its name. A line holds a name, a description and the genes.

    A set named by a bare ontology id takes its description too: "apoptosis (GO:0006915)". Lines
    with the same name make one set. Genes stay in the file's order.
    """
    lines = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        # Interned, as a gene is in many sets.
        name, *rest = map(sys.intern, map(str.strip, line.replace('"', "").split("\t")))
        if not (name and rest):
            raise InputError(
                f"{path}, line {number}: a GMT line holds a name, a description and genes, "
                "separated by tabs."
            )
        lines.append((name, rest[0], rest[1:]))
    # ChEA3's files have no descriptions, which shows in second fields that are genes elsewhere.
    listed = set().union(*(genes for _, _, genes in lines)) - {""}
    undescribed = 2 * sum(it in listed and it not in name for name, it, _ in lines) > len(lines)
    sets: dict[str, dict[str, None]] = {}
    for name, description, genes in lines:
        if undescribed:
            genes = [description, *genes]
        elif re.fullmatch(r"[A-Z]+:\d+", name) and description and "://" not in description:
            name = f"{description} ({name})"
        # Enrichr's older files give each gene a weight: TP53,1.0.
        if "," in "".join(genes):
            genes = [gene.partition(",")[0] for gene in genes]
        members = dict.fromkeys(filter(None, genes))
        if members:
            sets.setdefault(name, {}).update(members)
    if not sets:
        raise InputError(f"{path} holds no gene sets: no line has genes from its third field on.")
    return {name: list(members) for name, members in sets.items()}
