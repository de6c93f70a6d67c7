# The default method beside decoupler, on samples whose perturbed regulator is known.
# Needs the decoupler extra. docs/benchmarks/activities.md gives the results and the data's sources.
name: perturbations
seed: 1
priors:
  collectri: {source: collectri}
studies:
  perturbations:
    sets:
      yeast_zev:
        expression: data/perturbations/yeast_zev/expression.tsv.gz
        network: data/perturbations/yeast_zev/network.tsv.gz
        perturbations: data/perturbations/yeast_zev/perturbations.tsv  # columns: sample, tf, sign
      yeast_tfko:
        expression: data/perturbations/yeast_tfko/expression.tsv.gz
        network: data/perturbations/yeast_tfko/network.tsv.gz
        perturbations: data/perturbations/yeast_tfko/perturbations.tsv
      ecoli_precise:
        expression: data/perturbations/ecoli_precise/expression.tsv.gz
        network: data/perturbations/ecoli_precise/network.tsv.gz
        perturbations: data/perturbations/ecoli_precise/perturbations.tsv
    samples_per_fit: [8, 1]
    methods:
      anchored: {}
    decoupler: [ulm]
    calibration: {prior: collectri, replicates: 1}
