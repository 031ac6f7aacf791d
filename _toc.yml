format: jb-book
root: chapters/preface
parts:
  - caption: Start here
    chapters:
      - file: chapters/lecture
  - caption: The course
    numbered: 2
    chapters:
      - file: chapters/00_primer
      - file: chapters/01_svm_as_regularization
      - file: chapters/02_error_measures
      - file: chapters/03_platt_scaling
      - file: chapters/04_representer_theorem
      - file: chapters/05_kernel_logistic_regression
  - caption: Doing it
    chapters:
      - file: chapters/playground
      - file: chapters/build_it_yourself
  - caption: In practice
    numbered: 2
    chapters:
      - file: chapters/06_spam_filter
      - file: chapters/07_making_it_fast
      - file: chapters/08_your_own_data
  - caption: Beyond the lecture
    numbered: 2
    chapters:
      - file: chapters/09_learning_the_kernel
      - file: chapters/10_probabilities_with_guarantees
  - caption: Going deeper
    numbered: 2
    chapters:
      - file: chapters/deeper/margins_and_capacity
      - file: chapters/deeper/duality
      - file: chapters/deeper/solver_races
      - file: chapters/deeper/judging_probabilities
      - file: chapters/deeper/platt_sigmoid
      - file: chapters/deeper/general_representer_theorem
      - file: chapters/deeper/kernel_hinge
      - file: chapters/deeper/klr_dual
      - file: chapters/deeper/gaussian_process_view
      - file: chapters/deeper/fast_solvers
  - caption: Appendices
    chapters:
      - file: chapters/notation
      - file: chapters/glossary
      - file: chapters/references
  - caption: The library
    chapters:
      - file: docs/guide
      - file: docs/shipping
      - file: docs/limits
      - file: docs/performance
      - file: docs/api
