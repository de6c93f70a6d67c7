"""A disease ontology, and the place in it of each name that the literature uses."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from nca_core.errors import InputError
from nca_core.io.unpack import read_text
from nca_core.links.name_rules import Rule, as_cancer, match_names, plain, same_words, words_of

# Model-labelled, for the Disease Ontology: the names that no rule places, and its faulty parents.
LABELS = Path(__file__).with_name("disease_names.tsv")
BY_ID = "id or cross-reference"
# "X non-Y" is no kind of Y, and to be a kind of "syndrome" says nothing.
_NEGATIONS = {"non", "not", "no", "without", "anti", "pre", "pseudo", "benign", "and", "or"}
_VAGUE = {"disease", "disorder", "syndrome", "cancer", "infection"}


@dataclass(frozen=True)
class Ontology:
    """`terms` has id, name and definition, and `parents` id and parent.

    `synonyms` and `codes`, the term's other ids here and elsewhere, have id and name.
    """

    terms: pd.DataFrame
    synonyms: pd.DataFrame
    codes: pd.DataFrame
    parents: pd.DataFrame


@dataclass(frozen=True)
class Placed:
    """`matches` has name, id, matched and rule. A name beneath a term is matched, and its own id.

    `names` has each id's readable name and then its synonyms, and `ancestors` id and ancestor.
    """

    matches: pd.DataFrame
    names: pd.Series
    ancestors: pd.DataFrame


def read_ontology(path: str | Path) -> Ontology:
    """The current terms of an OBO file, with their exact synonyms."""
    import obonet

    try:
        graph = obonet.read_obo(io.StringIO(read_text(path)))
    except ValueError as error:
        raise InputError(f"{path} is not an OBO ontology: {error}") from None
    named = {term: facts for term, facts in graph.nodes(data=True) if "name" in facts}
    if not named:
        raise InputError(f"{path} has no terms. Is it an OBO ontology?")
    terms = [(term, facts["name"], _quoted(facts.get("def", ""))) for term, facts in named.items()]
    synonyms = [
        (term, _quoted(line))
        for term, facts in named.items()
        for line in facts.get("synonym", [])
        if '" EXACT' in line
    ]
    codes = [
        (term, code.partition(" ")[0])
        for term, facts in named.items()
        for code in [*facts.get("alt_id", []), *facts.get("xref", [])]
    ]
    return Ontology(
        pd.DataFrame(terms, columns=["id", "name", "definition"]),
        pd.DataFrame(synonyms, columns=["id", "name"]),
        pd.DataFrame(codes, columns=["id", "name"]),
        pd.DataFrame(
            [edge[:2] for edge in graph.edges if edge[2] == "is_a"], None, ["id", "parent"]
        ),
    )


def _quoted(line: str) -> str:
    found = re.match(r'"((?:[^"\\]|\\.)*)"', line)
    return found[1].strip() if found else ""


def place_diseases(names: Iterable[str], ontology: Ontology) -> Placed:
    """Give each name its term, or else a place beneath the term that its last words name."""
    import networkx

    names = sorted(set(names))
    titles = ontology.terms.set_index("id")["name"]
    labels = pd.read_csv(LABELS, sep="\t").query("term in @titles.index")
    tree = networkx.DiGraph(ontology.parents.to_numpy().tolist())
    by_title = dict(zip(map(plain, titles), titles.index, strict=True))
    labels["id"] = [by_title.get(plain(name), name) for name in labels["name"]]
    edges = {kind: each[["id", "term"]].to_numpy().tolist() for kind, each in labels.groupby("is")}
    tree.add_edges_from(edges.get("under", []))
    tree.remove_edges_from(edges.get("not under", []))

    def lineage(term: str) -> set[str]:
        return {term, *(networkx.descendants(tree, term) if term in tree else ())}

    def broadest(terms: set[str]) -> set[str]:
        return terms.intersection(*map(lineage, terms)) or terms

    asked = [*names, *(tail for name in names for tail in _tails(name))]
    found = match_names(asked, _rules(ontology, labels), broadest).set_index("name")
    matches = found.loc[names].copy()
    aliases = pd.concat([ontology.terms[["id", "name"]], ontology.synonyms])
    # Papers write "breast carcinoma" for "breast cancer", though the ontology tells them apart.
    listed = aliases[aliases["id"].isin(matches["id"])]
    keys = listed["name"].map(as_cancer).groupby(listed["id"]).agg(set)
    for name, term in matches.loc[matches["id"].isin(titles.index), "id"].items():
        key = as_cancer(titles[term])
        twins = {up for up in lineage(term) - {term} if key in keys.get(up, ())}
        if twins and " " in key and "carcinoma" in titles[term] and found["rule"][name] != BY_ID:
            matches.loc[name, ["id", "rule"]] = min(broadest(twins)), "carcinoma read as cancer"

    known = {as_cancer(name): term for name, term in found["id"][found["matched"]].items()}
    known |= {as_cancer(name): term for name, term in matches["id"].items()}
    for name, own in matches.loc[~matches["matched"], "id"].items():
        above = (known.get(as_cancer(tail), own) for tail in _tails(name))
        if parent := next((term for term in above if term != own), None):
            tree.add_edge(own, parent)
    for name, own, matched, rule in matches[~matches["id"].isin(titles.index)].itertuples():
        if not lineage(own).isdisjoint(titles.index):
            parents = " and ".join(sorted(titles.get(up, up) for up in tree[own]))
            matches.loc[name, ["matched", "rule"]] = (
                True,
                f"{rule if matched else 'last words'}: under {parents}",
            )

    ids = matches["id"].unique()
    spelt = pd.concat([aliases[aliases["id"].isin(ids)], matches.reset_index()[["id", "name"]]])
    spelt = spelt.assign(name=spelt["name"].str.split().str.join(" ")).drop_duplicates()
    pairs = sorted((term, up) for term in ids for up in lineage(term))
    return Placed(
        matches.reset_index(),
        spelt.set_index("id")["name"],
        pd.DataFrame(pairs, columns=["id", "ancestor"]),
    )


def _rules(ontology: Ontology, labels: pd.DataFrame) -> list[Rule]:
    terms = ontology.terms[["id", "name"]]
    aliases = pd.concat([terms, ontology.synonyms])
    labels = labels[labels["id"] == labels["name"]]
    labels = labels.assign(id=labels["term"].where(labels["is"] == "same as", labels["id"]))
    # A paper on "colonic neoplasms" is about the cancer, whatever the ontology calls benign.
    malignant = ~aliases["id"].isin(terms["id"][terms["name"].str.contains("benign")])
    return [
        Rule(BY_ID, terms.assign(name=terms["id"]), plain),
        Rule("name", terms, plain),
        Rule("model-labelled", labels, as_cancer),
        Rule("synonym", ontology.synonyms, plain),
        Rule(BY_ID, ontology.codes, _code),
        Rule("same words", aliases[malignant], same_words),
        Rule("tumour read as cancer", aliases[malignant], as_cancer),
    ]


def _code(name: str) -> str:
    """MESH:D001943, MSH:D001943 and D001943 are one code, and so are MIM:114480 and OMIM:114480."""
    code = re.sub(r"^(me?sh|umls(_cui)?|ncit?):(?=[cd]\d)", "", plain(name))
    return re.sub("^mim:", "omim:", code)


def _tails(name: str) -> Iterator[str]:
    """Ever fewer of the last words, with "Stroke, Lacunar" read as "Lacunar Stroke"."""
    words = words_of(" ".join(name.split(",")[::-1]))
    for start in range(1, len(words)):
        if (
            words[start - 1] in _NEGATIONS
            or set(as_cancer(" ".join(words[start:])).split()) <= _VAGUE
        ):
            return
        yield " ".join(words[start:])
