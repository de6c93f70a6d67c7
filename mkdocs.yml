site_name: nca-core
site_description: Which transcription factors were active, and how far to trust that
# The site asks no other host for anything, and works when it is opened from a file.
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, toc.integrate]
extra: {generator: false, polyfills: [theme/iframe-worker.js]}
extra_css: [theme/manual.css]
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences, toc: {permalink: true}]
plugins:
  - meta
  - offline
  - search: {separator: '[\s\-,:;!=\[\]{}()"/]+|\.(?!\d)'}
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            show_bases: false
            show_if_no_docstring: true
            separate_signature: true
validation: {anchors: warn, omitted_files: warn}
nav:
  - Start here: index.md
  - Tutorial: tutorial.md
  - report.md
  - leads.md
  - How to:
      - how-to/bulk-counts.md
      - how-to/geo.md
      - how-to/paired-designs.md
      - how-to/time-courses.md
      - how-to/cohorts.md
      - how-to/mouse.md
      - how-to/single-cells.md
      - how-to/cell-ranger.md
      - how-to/r.md
      - how-to/from-decoupler.md
      - links.md
      - Install, run and use a cluster: clusters.md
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
      - benchmarks/leads.md
      - benchmarks/traits.md
      - benchmarks/priors.md
      - benchmarks/cells.md
      - benchmarks/solvers.md
      - benchmarks/links.md
      - benchmarks/reading.md
      - benchmarks/objects.md
      - benchmarks/genes.md
