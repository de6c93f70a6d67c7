# Airway smooth muscle cells of four donors, each with and without dexamethasone
# (Himes et al. 2014, GEO GSE52778). `nca init study --example airway` fetches the two files.
name: airway
datasets:
  airway:
    table: data/airway_rawcounts.csv  # read counts, by Ensembl id
    samples: {table: data/airway_metadata.csv, condition: dex}
    control: control
    adjust: [celltype]  # compare each cell line with itself
priors:
  collectri: {source: collectri}  # transcription factors
  pathways: {source: progeny}  # 14 signalling pathways
