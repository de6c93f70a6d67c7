# The default method beside decoupler, on samples whose perturbed regulator is known.
# Needs the decoupler extra. docs/benchmarks/activities.md gives the results and the data's sources.
# The prior `integrated` is for non-commercial use only.
name: perturbations-mammals
seed: 1
priors:
  collectri: {source: collectri}
  integrated: {source: integrated}
studies:
  perturbations:
    sets:
      mouse_geo:
        expression: data/mammalian_perturbations/mouse_geo/expression.tsv.gz
        perturbations: data/mammalian_perturbations/mouse_geo/perturbations.tsv
        prior: collectri
        other_priors: [integrated]
      lincs_overexpression:
        expression: data/mammalian_perturbations/lincs_overexpression/expression.tsv.gz
        perturbations: data/mammalian_perturbations/lincs_overexpression/perturbations.tsv
        prior: collectri
        other_priors: [integrated]
      cytokines:
        expression: data/mammalian_perturbations/cytokines/expression.tsv.gz
        perturbations: data/mammalian_perturbations/cytokines/perturbations.tsv
        prior: collectri
        other_priors: [integrated]
    samples_per_fit: [8, 1]
    methods:
      anchored: {}
    decoupler: [ulm]
