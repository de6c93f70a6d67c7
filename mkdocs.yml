site_name: nca-core
site_description: Which transcription factors were active, and how far to trust that
theme: {name: readthedocs, highlightjs: false}
markdown_extensions: [tables, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options: {show_root_heading: true, show_source: false, heading_level: 3}
validation: {anchors: warn, omitted_files: warn}
nav:
  - index.md
  - tutorial.md
  - report.md
  - How to:
      - how-to/bulk-counts.md
      - how-to/geo.md
      - how-to/paired-designs.md
      - how-to/time-courses.md
      - how-to/mouse.md
      - how-to/single-cells.md
      - how-to/from-decoupler.md
      - links.md
      - clusters.md
  - Methods:
      - default-method.md
      - nca-methods.md
      - choosing-a-method.md
  - Reference:
      - config.md
      - your-data.md
      - designs.md
      - genes.md
      - priors.md
      - inputs.md
      - outputs.md
      - api.md
      - reference.md
  - The papers:
      - papers/isnca.md
      - papers/links.md
  - Benchmarks:
      - benchmarks/workflow.md
      - benchmarks/activities.md
      - benchmarks/contrasts.md
      - benchmarks/cells.md
      - benchmarks/solvers.md
      - benchmarks/links.md
      - benchmarks/reading.md
      - benchmarks/genes.md
