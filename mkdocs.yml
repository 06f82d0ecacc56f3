site_name: fastvc
theme:
  name: readthedocs
  highlightjs: false # it would load from another host
strict: true
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - Tasks:
      - converting.md
      - training-speech.md
      - batches.md
      - streaming.md
      - verification.md
      - synthesis.md
      - listening.md
      - analysis.md
  - Methods and results:
      - pitch-methods.md
      - timbre.md
      - encoder.md
      - timbre-gmm.md
      - synthesis-methods.md
      - quality.md
      - performance.md
      - peers.md
  - Reference:
      - api.md
      - inputs.md
      - text.md
      - model-format.md
      - architecture.md
      - corpora.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            show_signature_annotations: true
            members_order: source
            filters: ["!^_"]
