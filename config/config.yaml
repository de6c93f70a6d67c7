# The offline default: simulated data through every stage. docs/config.md lists every key.
name: simulated
seed: 1

datasets:
  simulated_course: {simulate: {}}  # two treatments at six times, and one control

priors:
  planted: {simulated: simulated_course}

methods:
  anchored: {restarts: 3}  # several starts show how far they agree
  isnca: {}

contrasts:
  b_vs_a: [B, A]

studies:
  solvers: {instances: 8}  # examples/solvers.yaml runs the full 100
  isnca_paper: {}  # the synthetic studies; paper.yaml adds the real data

links:
  simulated:
    source: simulated
    evaluation: {repeats: 3, corrupted: [0.3]}
