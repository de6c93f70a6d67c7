name: nca-core
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  # conda-forge has no snakemake, and one resolver with one set of pins is safer than two.
  - pip:
      - --constraint constraints.txt
      - --editable .[slurm]
