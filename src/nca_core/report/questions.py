"""The page's first part: each question about a dataset, with every fit's answer to it."""

from dataclasses import dataclass
from typing import Any

from nca_core.report.fits import answer_data, carriers_data
from nca_core.report.run import MOST_COMPARISONS, Answer, Run
from nca_core.report.sentences import Reading, readings

HEADINGS = {
    "contrasts": "What changed?",
    "samples": "What stands out in each sample?",
    "markers": "What marks each cell type?",
}


@dataclass(frozen=True)
class Question:
    key: str
    """Its name in the page's address."""
    dataset: str
    heading: str
    answers: list[Answer]
    """Those about regulators come before those about pathways."""
    readings: list[list[Reading]]
    """For each answer."""

    @property
    def first(self) -> Reading:
        """What the page opens with."""
        return max(self.readings[0], key=lambda reading: reading.interest)

    @property
    def lines(self) -> dict[str, list[Reading | None]]:
        """Each comparison's reading in each answer, those that the user named first."""
        lines: dict[str, list[Reading | None]] = {}
        for place, said in enumerate(self.readings):
            for reading in sorted(said, key=lambda one: not one.named):
                lines.setdefault(reading.label, [None] * len(self.answers))[place] = reading
        return lines


def questions(run: Run) -> list[Question]:
    asked: dict[tuple[str, str], list[Answer]] = {}
    for answer in run.answers:
        asked.setdefault((answer.fit.dataset, answer.found.question), []).append(answer)
    for answers in asked.values():
        answers.sort(key=lambda answer: answer.found.noun != "regulator")
    return [
        Question(
            dataset + ".markers" * (kind == "markers"),
            dataset,
            HEADINGS[kind],
            answers,
            [readings(answer.found, MOST_COMPARISONS) for answer in answers],
        )
        for (dataset, kind), answers in asked.items()
    ]


def question_data(run: Run, question: Question) -> dict[str, Any]:
    """What the page's script needs to show any comparison and regulator."""
    highlight, first = run.record["settings"].get("highlight", ()), question.answers[0]
    return {
        "key": question.key,
        "dataset": run.dataset_title(question.dataset),
        "first": question.first.label,
        "fits": [
            answer_data(answer.found, said, highlight, len(run.answers))
            | {"name": answer.fit.name, "title": run.fit_title(answer.fit)}
            | {"file": run.file_of(answer.fit.tables, _TABLES[answer.found.question])}
            | {"carriers": carriers_data(answer.found, first.found)}
            for answer, said in zip(question.answers, question.readings, strict=True)
        ],
    }


_TABLES = {"contrasts": "contrasts", "markers": "markers", "samples": "scores"}
