# Every target installs what it needs into .venv first. CONTRIBUTING.md describes them.
PYTHON ?= python3
BIN := .venv/bin
CHAPTER ?= $(wildcard chapters/*.ipynb chapters/deeper/*.ipynb)
SCRIPT ?= zh-Hans
# A browser keeps the reader's work under the site's address, so the port stays the same.
PORT ?= 8000

# Notebooks use small matrices, where more threads only get in each other's way.
ONE_THREAD := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
BUILD := $(ONE_THREAD) $(BIN)/jupyter-book build . --warningiserror --nitpick --keep-going

.PHONY: book book-zh serve slides test lab lab-zh lab-author pdf bench bench-browser bench-cluster lint refresh references test-browser test-release clean

book: .venv/has-book
	rm -rf _build/html
	$(BUILD) --all
	@echo "To read the book and run its exercises: make serve"

# From the stored outputs. It adds to the site, so it comes after `make book`.
book-zh: .venv/has-book
	$(BIN)/python _ext/translate.py build

serve: | _build/html/index.html
	$(PYTHON) _ext/serve.py $(PORT)

_build/html/index.html:
	$(MAKE) book

# The slides are a page of the site. Unlike `make book`, this runs only the notebooks that changed.
slides: .venv/has-book
	$(BUILD)
	@echo "The slides are _build/html/chapters/lecture-slides.html"

test: .venv/has-test
	$(BIN)/pytest
	$(ONE_THREAD) $(BIN)/pytest --nbval --nbval-current-env -n 2 --dist loadfile $(CHAPTER)

# These two open the reader's own copies, in notebooks/ and notebooks-zh/.
lab: .venv/has-lab
	$(BIN)/python _ext/lab.py

lab-zh: .venv/has-lab
	$(BIN)/python _ext/lab.py --edition $(SCRIPT)

lab-author: .venv/has-lab
	$(BIN)/python _ext/lab.py --author

pdf: .venv/has-book
	rm -rf _build/latex
	$(BUILD) --builder latex
	cd _build/latex && latexmk -norc -xelatex -halt-on-error -quiet book.tex \
		|| { grep -A 8 '^!' book.log; exit 1; }
	@if grep -A 2 '^Overfull' _build/latex/book.log; then \
		echo "Something runs off the page: see these lines of _build/latex/book.tex."; exit 1; fi
	@echo "The PDF is _build/latex/book.pdf"

bench: .venv/has-bench
ifdef TABLES
	$(BIN)/python -m benchmarks.tables "$(TABLES)" $(if $(ONLY),--only $(ONLY))
else
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(if $(ONLY),--only $(ONLY))
	$(if $(ONLY),,$(BIN)/python -m benchmarks.first_fit)
	$(if $(DATA),$(if $(ONLY),,test ! -d "$(DATA)/tables" || $(BIN)/python -m benchmarks.tables "$(DATA)/tables"))
	$(if $(ONLY),,$(BIN)/python -m benchmarks.tables.dependent \
		$(if $(and $(DATA),$(shell ls -d "$(DATA)/dependent" 2>/dev/null)),"$(DATA)/dependent"))
endif

bench-browser: .venv/has-dev | _build/html/index.html
	$(BIN)/python -m benchmarks.browser

bench-cluster: .venv/has-bench
	$(BIN)/python -m benchmarks.cluster $(if $(ROWS),--rows $(ROWS))

lint: .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python _ext/translate.py check

# The second pass merges printed lines, which arrive in pieces that depend on timing.
refresh: .venv/has-lab
	$(ONE_THREAD) $(BIN)/jupyter-nbconvert --to notebook --execute --inplace $(CHAPTER) \
		--ExecutePreprocessor.record_timing=False
	$(BIN)/jupyter-nbconvert --to notebook --coalesce-streams --inplace $(CHAPTER)

references: .venv/has-book
	$(BIN)/python _ext/references.py

# These two read what `make book`, `make book-zh` and `make pdf` have built.
test-browser: .venv/has-dev
	$(BIN)/pytest tests/browser

test-release: .venv/has-dev
	$(BIN)/pytest tests/release

clean:
	rm -rf _build

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed; name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable ".[$*]"
	touch $@
