# Single cells: blood cells with and without interferon beta (GEO GSE96583), as an AnnData of counts.
name: interferon
datasets:
  blood:
    table: data/interferon_cells/cells.h5ad
    cells: {sample: sample_id, type: cluster_id} # columns of obs
    samples: {condition: group_id}
    control: ctrl
priors:
  collectri: {source: collectri}
