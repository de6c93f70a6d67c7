# All methods compared on 100 simulated instances a setting, and on two measured datasets.
# docs/benchmarks/solvers.md takes its figures from this run.
name: solvers
seed: 1
studies:
  solvers:
    instances: 100
    yeast: true # Chang et al. 2008; downloaded
    data:
      # Kao et al. 2004 has no download. Save Ecoli$GEdata and Ecoli$CONNECdata of the R package
      # plsgenomics under these names, or remove this entry.
      kao:
        expression: data/ecoli_kao2004/expression.tsv
        network: data/ecoli_kao2004/connectivity.tsv
