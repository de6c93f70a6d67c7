# Human lncRNA-disease links from LncRNADisease: new candidates, and the SRIMC paper's experiments.
# Without `evaluation` it only ranks. docs/links.md describes the keys.
name: lncrnadisease
seed: 1
links:
  lncrnadisease:
    source: lncrnadisease
    evaluation: {}
