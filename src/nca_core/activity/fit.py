"""The labelled fit: from expression and a prior network to regulator activities."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from nca_core.activity.estimates import labelled
from nca_core.activity.fitting import Fitter
from nca_core.activity.model import Model
from nca_core.activity.notes import TESTED, comparison_checks, fit_notes
from nca_core.activity.result import Fit
from nca_core.activity.single import SampleTest, held
from nca_core.errors import InputError, examples
from nca_core.expression.comparisons import Contrasts, named_contrasts
from nca_core.expression.prepare import KEYS, prepare
from nca_core.expression.study import Study
from nca_core.genes.translation import Annotation
from nca_core.network.sources import prior_of
from nca_core.solvers.methods import METHODS, resolve_options
from nca_core.solvers.solution import Progress


def fit(
    expression: Any,
    network: pd.DataFrame | str | Path,
    method: str = "anchored",
    *,
    samples: Any = None,
    contrasts: Contrasts | None = None,
    control: str | Mapping[str, str] | None = None,
    condition: str | Sequence[str] | None = None,
    adjust: str | Sequence[str] | Mapping[str, str] | None = None,
    species: str | None = None,
    id_type: str | None = None,
    annotation: Annotation | None = None,
    ratios: bool = False,
    prune: bool = False,
    layer: str | None = None,
    progress: Progress = None,
    **options: Any,
) -> Fit:
    """Decompose log ratios E (genes x samples) into strengths A and activities P, E = AP.

    `expression` is a study from `prepare`, or anything that `prepare` takes: then its arguments,
    such as `samples`, `control` and `scale`, may be given here. Without a sample sheet the values
    must be log ratios, or single cells; `ratios` accepts those that do not look like either.

    `network` has the columns source, target and optionally weight; or is a genes x regulators
    matrix, a file, or a source's name. `prune` discards the regulators that break the NCA criteria.
    `progress` is called after each step. `options` are seed, max_iter, tol, restarts and the
    method's own.

    `contrasts` maps a name to [A, B] for A - B, to [[A, B], [C, D]] for (A - B) - (C - D), or to a
    trait, as in the config. `control` adds each group against its control.
    """
    stated = {name: options.pop(name) for name in KEYS.intersection(options)}
    named = {"samples": samples, "control": control, "condition": condition, "adjust": adjust}
    named |= {"species": species, "id_type": id_type, "annotation": annotation, "layer": layer}
    named["ratios"] = ratios or None
    stated |= {name: value for name, value in named.items() if value is not None}
    settings, traits = resolve_options(method, options), METHODS[method]
    if prune and traits.family == "general":
        raise InputError(f"The method {method!r} keeps every regulator, so it does not prune.")
    prior = prior_of(network)
    if not isinstance(expression, Study):
        study = prepare(expression, contrasts=contrasts or {}, priors=[prior.targets], **stated)
    elif stated:
        raise InputError(f"The study is prepared already. Give {examples(stated)} to `prepare`.")
    else:
        study = expression.with_contrasts(named_contrasts(contrasts))

    fitted = Fitter(study, prior, method, options, prune, progress).run()
    aligned, solution, compared = fitted.aligned, fitted.solution, fitted.compared
    markers = fitted.markers.contrasts if fitted.markers else None
    table = compared.contrasts if compared else markers
    checks = fitted.checks + comparison_checks(table, not study.replicated)
    notes = [check.text for check in study.checks if not check.ok]
    notes += fit_notes(aligned, solution, traits, settings.tol > 0, table is not None)
    notes += [check.text for check in checks if not check.ok] or [TESTED] * (table is not None)
    model, values = Model(method, aligned.modelled, solution.projection()), fitted.shown.values
    labels = aligned.modelled.regulators, fitted.shown.samples
    activities, scores, errors, p_values = labelled(*labels, *fitted.estimates)
    values = held(values) if study.log_ratios is study.levels else values
    return Fit(
        activities,
        scores,
        errors,
        p_values,
        _test=SampleTest(model, values, scores, fitted.expressed),
        model=model,
        notes=notes,
        translation=aligned.translation,
        study=study,
        checks=[aligned.translation.check(), *checks],
        contrasts=compared.contrasts if compared else None,
        replicate_activities=compared.replicate_activities if compared else None,
        time_course=compared.time_course if compared else None,
        markers=markers,
        _fitted=fitted,
    )
