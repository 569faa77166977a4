site_name: foldwise
site_description: Which model is better, by how much, and how sure can I be?
site_dir: build/site
use_directory_urls: false # So that the pages also open from disk.
strict: true
exclude_docs: "*.py"
hooks: [docs/api/hooks.py]
watch: [src, CHANGELOG.md]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  icon:
    logo: material/scale-balance
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      primary: blue grey
    - media: "(prefers-color-scheme: dark)"
      primary: blue grey
      scheme: slate
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.snippets:
      check_paths: true
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 2

plugins:
  - search:
      separator: '[\s\-,.:()，、（）]+'
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/api/hooks.py:AsMarkdown]
            docstring_options:
              returns_multiple_items: false
              returns_named_value: false
              warnings: false # tests/test_api.py checks docstrings against the signatures that decorators give.
            docstring_section_style: list
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_source: false

nav:
  - Start: index.md
  - Tutorials:
      - From predictions to a release gate: tutorials/engineer.md
      - From evaluation logs to a verdict: tutorials/language-models.md
      - From a raw table to a model: tutorials/applied-scientist.md
      - From a results table to a paper: tutorials/researcher.md
      - Why does my model err?: tutorials/student.md
      - 《机器学习》第 2 章 · Zhou's chapter 2: zhou.md
  - Tasks:
      - Compare predictions: compare.md
      - The release gate: gate.md
      - Select a learner: select.md
      - Rank algorithms: rank.md
      - Plan a test set: plan.md
      - Diagnose a learner: diagnose.md
      - Tag sequences: tagging.md
      - Beyond tables: beyond-tables.md
  - In and out:
      - Files: files.md
      - Evaluation logs: eval-logs.md
      - Large data: large-data.md
      - Reports and charts: reports.md
      - Run folder: run-folder.md
  - Parts:
      - Metrics: metrics.md
      - Splits: splits.md
      - Tests: stats.md
      - Learners: learners.md
      - Theory: theory.md
  - Evidence:
      - Which method when: methods.md
      - Coverage: coverage.md
      - Error rates: error-rates.md
      - The winner's luck: selection-bias.md
      - Model quality: model-quality.md
      - Performance: performance.md
  - Look-up:
      - Commands, JSON and limits: reference.md
      - From scikit-learn and mlxtend: migrating.md
      - Glossary 术语表: glossary.md
      - Architecture: architecture.md
      - Changelog: changelog.md
  - Python API:
      - Verbs: api/verbs.md
      - Results: api/results.md
      - fw.metrics: api/metrics.md
      - fw.splits: api/splits.md
      - fw.stats: api/stats.md
      - fw.theory: api/theory.md
      - Learners: api/learners.md
