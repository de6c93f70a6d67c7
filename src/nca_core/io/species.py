"""The organisms that nca knows by name, and how their ids look."""

from typing import NamedTuple


class Vertebrate(NamedTuple):
    taxon: int
    ensembl: str
    """How its Ensembl gene ids begin."""
    other_names: str


VERTEBRATES = {
    "human": Vertebrate(9606, "ENSG", "homo sapiens"),
    "mouse": Vertebrate(10090, "ENSMUSG", "mus musculus"),
    "rat": Vertebrate(10116, "ENSRNOG", "rattus norvegicus"),
    "macaque": Vertebrate(9544, "ENSMMUG", "macaca mulatta, rhesus, rhesus macaque, rhesus monkey"),
    "chimpanzee": Vertebrate(9598, "ENSPTRG", "pan troglodytes, chimp"),
    "pig": Vertebrate(9823, "ENSSSCG", "sus scrofa, swine"),
    "cow": Vertebrate(9913, "ENSBTAG", "bos taurus, cattle, bovine"),
    "horse": Vertebrate(9796, "ENSECAG", "equus caballus"),
    "dog": Vertebrate(9615, "ENSCAFG", "canis lupus familiaris, canis familiaris"),
    "cat": Vertebrate(9685, "ENSFCAG", "felis catus"),
    "opossum": Vertebrate(13616, "ENSMODG", "monodelphis domestica"),
    "platypus": Vertebrate(9258, "ENSOANG", "ornithorhynchus anatinus"),
    "chicken": Vertebrate(9031, "ENSGALG", "gallus gallus"),
    "anole": Vertebrate(28377, "ENSACAG", "anolis carolinensis, green anole, anole lizard"),
    "xenopus": Vertebrate(8364, "ENSXETG", "xenopus tropicalis, frog, tropical clawed frog"),
    "zebrafish": Vertebrate(7955, "ENSDARG", "danio rerio, zebra fish"),
}


class Organism(NamedTuple):
    systematic: str
    """A pattern for the names that its genome's annotation gives."""
    other_names: str
    telltales: str = ""
    """Well-known genes that no vertebrate has by these names."""


OTHERS = {
    "yeast": Organism(
        r"Y[A-P][LR]\d{3}[WC](?:[-.][A-Z])?",
        "saccharomyces cerevisiae, budding yeast",
        "TDH3 CDC19 HSP104 SSA1 HXT1 MSN2 GCN4 ERG11 ADE2 URA3 HSP26 PHO84",
    ),
    "ecoli": Organism(
        r"b[0-4]\d{3}", "escherichia coli", "ompF ompC lacY tnaA gadA malE osmY hdeA rpoS fliC"
    ),
    "fly": Organism(
        r"FBgn\d{7}|CG\d{4,5}",
        "drosophila melanogaster, drosophila, fruit fly",
        "Act5C RpL32 Hsp83 alphaTub84B Stat92E Gapdh2 Su(H) EcR",
    ),
    "worm": Organism(
        r"WBGene\d{8}|[CFKRTWYZ]\d{2,3}[A-H]\d{1,2}[A-Z]?\.\d{1,2}",
        "caenorhabditis elegans",
        "act-1 daf-16 daf-2 unc-54 skn-1 hsf-1 ama-1 eef-2",
    ),
    "fission yeast": Organism(r"SP[ABC][CP]\w+\.\d\dc?", "schizosaccharomyces pombe"),
    "arabidopsis": Organism(r"A[Tt][1-5CM][Gg]\d{5}(?:\.\d)?", "arabidopsis thaliana"),
}


def common_name(name: str) -> str:
    """Our name for "Rattus norvegicus", "r_norvegicus" or "E. coli". Any other stays."""
    words = " ".join(name.lower().replace("_", " ").replace(".", " ").split())
    every: dict[str, Vertebrate | Organism] = {**VERTEBRATES, **OTHERS}
    for ours, known in every.items():
        latin, *others = known.other_names.split(", ")
        short = f"{latin[0]} {latin.split()[-1]}"
        if words in (latin, short, short.replace(" ", ""), *others):
            return ours
    return words
