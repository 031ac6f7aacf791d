title: From Margins to Probabilities
author: the svmlib authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", _ext, build, dist, "*.egg-info", benchmarks, svmlib, tests, "notebooks*"]

execute:
  execute_notebooks: force
  timeout: 300
  raise_on_error: true
  show_tb: true
  stderr_output: show

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

html:
  favicon: _static/favicon.svg
  use_multitoc_numbering: false  # _ext/numbering.py numbers the chapters
  extra_footer: Text under CC BY 4.0, code under the BSD 3-Clause licence.

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents:
    targetname: book.tex

sphinx:
  recursive_update: true
  local_extensions:
    numbering: _ext  # puts the folder on the path
  config:
    # In full, to leave out sphinx-thebe, whose script raises an error on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx-mathjax-offline
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_exercise
      - sphinx_external_toc
      - sphinx_proof
      - sphinx_togglebutton
      # in _ext/
      - browser_python
      - downloads
      - editors
      - grades
      - languages
      - markup
      - numbering
      - pdf
      - playground
      - punctuation
      - search
      - slides
      - solutions
    language: en
    myst_heading_anchors: 3
    nb_merge_streams: true
    numfig_format:
      figure: Figure %s
    # Theorems, lemmas and their kin share one counter, so that they are easy to find.
    prf_realtyp_to_countertyp:
      corollary: theorem
      definition: theorem
      lemma: theorem
      proposition: theorem
    autodoc_member_order: bysource
    autodoc_typehints: none
    napoleon_attr_annotations: false
    napoleon_use_param: false
    napoleon_use_rtype: false
    napoleon_custom_sections: [[Attributes, params_style]]
    autodoc_default_options:
      exclude-members: set_fit_request, set_score_request
    html_domain_indices: false
    html_use_index: false
    html_theme_options:
      navbar_persistent: []  # otherwise two search boxes and a dead phone menu
      use_fullscreen_button: false
      pygments_dark_style: github-dark
    latex_additional_files: [_ext/svmbook.sty]
    latex_use_xindy: false
    latex_domain_indices: false
    latex_table_style: [booktabs]
    latex_elements:
      papersize: a4paper
      pointsize: 11pt
      extraclassoptions: oneside,openany
      figure_align: H
      pxunit: 0.6bp  # figures are sized for a screen; this brings their labels to the text's size
      fncychap: ""
      makeindex: ""
      printindex: ""
      fontenc: \usepackage{mathpazo}\usepackage[no-math]{fontspec}
      fontpkg: |
        \setmainfont{TeX Gyre Pagella}
        \setsansfont{TeX Gyre Heros}[Scale=0.9]
        \setmonofont{DejaVu Sans Mono}[Scale=0.82]
      preamble: \usepackage{svmbook}
      sphinxsetup: >-
        hmargin=2.4cm, vmargin=2.6cm, verbatimforcewraps, pre_border-width=0pt, pre_border-radius=0pt,
        VerbatimColor={HTML}{F3F5F7}, TitleColor={gray}{0},
        InnerLinkColor={HTML}{0B63A5}, OuterLinkColor={HTML}{0B63A5},
        div.note_border-width=0pt, div.note_border-left-width=2pt, div.note_border-radius=0pt
