"""What can be told of ids without any table: their type, their species and their age.

These rules alone decide whether tables are used, so a result never depends on what is cached.
"""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nca_core.genes.options import GeneIds, IdType
from nca_core.io.species import OTHERS, VERTEBRATES

_ENSEMBL = r"ENS[A-Z]*G\d{11}"
# Families and well-known genes that yeast, bacteria and plants have no names like.
_MAMMALIAN = re.compile(
    r"\n(?:(?:IL|CD|CXC[LR]|CC[LR]|ZNF|ZFP|KRT|TMEM|CCDC|STAT|IRF|WNT|SMAD|KLF|SOX|FGF|BMP|TGFB)\d"
    r"|(?:SLC|COL|S)\d+A\d|FAM\d+[A-Z]|C\d+ORF\d|(?:FOX|HOX|CCN|SERPIN)[A-Z]\d|HLA-|H2-|TNF|IFI"
    r"|TR?P[567]3|CDKN|VEGF|EGFR|BCL2|MDM2|MYC\n|JUN\n|FOS\n|ACTB|GAPDH|NFKB|GADD45)"
)
_MOUSE_ONLY = re.compile(r"\n(?:TRP[567]3|H2-[A-Z]|GM\d{4}|\w{10}RIK\n)")
_RAT_ONLY = re.compile(r"\n(?:Tp53\n|RT1-|RGD\d{7}|AABR0\d)")
_ZEBRAFISH_ONLY = re.compile(
    r"\n(?:si:|zgc:|actb[12]\n|(?:myc|fosa|vegfa|hif1a|junb|gadd45[abg]|stat1|smad3|ccnd2)[ab]\n)"
)
_SYSTEMATIC = re.compile(
    rf"\n(?:{'|'.join(f'({known.systematic})' for known in OTHERS.values())})(?=\n)"
)
_TELLTALES = pd.Index(
    [n for known in OTHERS.values() for n in known.telltales.split()], dtype=object
)
_TELLS = np.array([at for at, known in enumerate(OTHERS.values()) for _ in known.telltales.split()])
_NOUNS = {
    "symbol": "symbols",
    "ensembl": "Ensembl ids",
    "entrez": "Entrez ids",
    "systematic": "systematic names",
}
_VOTERS = 500
"""What most ids are like is read from at most this many, evenly spread."""
# Renamed genes that most studies measure and most priors name, from 2008 to 2022.
_RENAMED = """
    IL8:CXCL8 CTGF:CCN2 CYR61:CCN1 MLL:KMT2A FRAP1:MTOR PARK2:PRKN MGEA5:OGA AOF2:KDM1A
    JMJD3:KDM6B JMJD1A:KDM3A JARID1B:KDM5B CTSL1:CTSL LIN28:LIN28A PKM2:PKM EVI1:MECOM CXCR7:ACKR3
    ADFP:PLIN2 SEPP1:SELENOP IL8RB:CXCR2 GPER:GPER1 SETD8:KMT5A IGJ:JCHAIN SFRS1:SRSF1 SFRS2:SRSF2
    CSDA:YBX3 EIF2C1:AGO1 MKL1:MRTFA GNB2L1:RACK1 MYCL1:MYCL ATP5A1:ATP5F1A
    MRE11A:MRE11 WISP1:CCN4 PVRL2:NECTIN2 BHLHB2:BHLHE40 ERO1L:ERO1A WHSC1:NSD2 ELA2:ELANE
    SEPT7:SEPTIN7 SEPT9:SEPTIN9 MARCH7:MARCHF7 H2AFX:H2AX H2AFZ:H2AZ1 HIST1H1C:H1-2 H3F3A:H3-3A
    TMEM173:STING1 DDX58:RIGI ARNTL:BMAL1 G6PC:G6PC1 GBA:GBA1 PHB:PHB1 IARS:IARS1 CARS:CARS1
"""
RENAMED = [tuple(pair.split(":")) for pair in _RENAMED.split()]
_WATCHED = pd.Index([form for pair in RENAMED for n in pair for form in (n, n.capitalize())])


class Kind(NamedTuple):
    """`species` is None where the ids do not show it, as Entrez's never do."""

    id_type: IdType
    species: str | None

    def __str__(self) -> str:
        species = {"ecoli": "E. coli"}.get(self.species or "", self.species)
        return f"{species} {_NOUNS[self.id_type]}" if species else _NOUNS[self.id_type]


def recognise(ids: pd.Index, stated: GeneIds | None = None) -> Kind:
    """The type and species of most of the ids, unless they are stated."""
    some = ids[:: len(ids) // _VOTERS + 1].tolist()
    text, half = "\n".join(["", *some, ""]), len(some) / 2
    id_type, species = (stated.id_type, stated.species) if stated else (None, None)
    prefixes = Counter(re.findall(r"\n(ENS[A-Z]*)", text.upper()))
    if species in OTHERS and id_type == "ensembl":
        id_type = "systematic"  # They are Ensembl's ids of these organisms.
    if id_type == "ensembl" or (not id_type and prefixes.total() > half):
        found = (name for name, known in VERTEBRATES.items() if prefixes[known.ensembl] > half)
        return Kind("ensembl", species or next(found, None))
    if id_type == "entrez" or (not id_type and sum(map(str.isdecimal, some)) > half):
        return Kind("entrez", species)
    systematic = Counter(match.lastindex for match in _SYSTEMATIC.finditer(text))
    told = Counter(_TELLS[(ids if ids.is_unique else ids.unique()).get_indexer(_TELLTALES) >= 0])
    for at, name in enumerate(OTHERS):
        # Where genes go by symbols, those that have none still show the organism.
        if systematic[at + 1] > max(half / 10, 1) or told[at] >= 3:
            own: IdType = "systematic" if systematic[at + 1] > half else "symbol"
            return Kind(id_type or own, species or name)
    return Kind(id_type or "symbol", species or _vertebrate(ids, some))


def _vertebrate(symbols: pd.Index, some: list[str]) -> str | None:
    """Other vertebrates' symbols in capitals are given after the human genes, and pass for them."""
    text, half = "\n{}\n".format("\n".join(symbols.tolist())), len(some) / 2
    upper, enough = text.upper(), 1 if len(symbols) < 200 else 2
    if not _occurs(_MAMMALIAN, upper, enough):
        return None
    if sum(map(str.isupper, some)) > half:
        human = "\nTP53\n" in upper or "\nHLA-" in upper
        return "mouse" if not human and _occurs(_MOUSE_ONLY, upper, enough) else "human"
    if sum(name[:1].islower() for name in some) >= half:
        return "zebrafish" if _occurs(_ZEBRAFISH_ONLY, text, enough) else None
    return "rat" if _RAT_ONLY.search(text) and "\nTrp53\n" not in text else "mouse"


def _occurs(pattern: re.Pattern[str], text: str, times: int) -> bool:
    return len(list(islice(pattern.finditer(text), times))) == times


def bare(ids: pd.Index) -> pd.Index:
    """Ids without what is joined to them.

    ENSG00000141510.17 and ENSG00000141510_TP53 become ENSG00000141510, and TCGA's TP53|7157, TP53.
    """
    text = "\n".join(ids.tolist())
    numbered = text.count("|") >= len(ids)
    if not (numbered or re.search(r"ENS(?:[A-Z]*G\d{11}[._|]|(?<=[_|]ENS))", text)):
        return ids
    given = pa.array(ids.to_numpy(), pa.string())
    found = pc.replace_substring_regex(given, rf"^(?:.*[_|])?({_ENSEMBL})(?:[._|].*)?$", r"\1")
    found = pc.if_else(pc.equal(pc.count_substring_regex(given, _ENSEMBL), 1), found, given)
    if numbered:
        found = pc.replace_substring_regex(found, r"^(\w[^|]*)\|\d+$", r"\1")
    return pd.Index(found.to_numpy(zero_copy_only=False), dtype=object)


def may_differ_in_age(ids: pd.Index, targets: pd.Index, matched: int) -> bool:
    """Whether two lists of one species' symbols may call the same genes by different names.

    They do if they disagree on a gene that is known to have been renamed. If they agree on several,
    they are of one age, unless both have about as many names left over, as renaming leaves them.
    """
    ours, theirs = (
        {name.upper() for name in _WATCHED[names.get_indexer(_WATCHED) >= 0]}
        for names in (ids, targets.unique())
    )
    lost = theirs - ours
    if any(lost.intersection(pair) and ours.intersection(pair) for pair in RENAMED):
        return True
    fewer, more = sorted((len(ids) - matched, len(targets) - matched))
    return fewer > 0 and (len(ours & theirs) < 3 or more < min(2 * fewer, matched / 4))
