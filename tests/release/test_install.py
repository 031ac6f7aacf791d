"""The last commit installs as a wheel and from a git URL, and works without the book's tools."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

FIT_SPAMBASE = """
import importlib.metadata, importlib.util, pathlib, sys
import numpy as np
import pandas
import svmlib, svmlib.datasets

assert pathlib.Path(svmlib.__file__).resolve().is_relative_to(pathlib.Path(sys.prefix).resolve())
assert svmlib.__version__ == importlib.metadata.version("svmlib")
for tool in ["jupyter_book", "IPython", "matplotlib"]:
    assert importlib.util.find_spec(tool) is None, tool
X, y = svmlib.datasets.load_spambase()
X = np.log1p(X)
pandas.DataFrame(X[::20]).assign(spam=y[::20]).to_excel("mail.xlsx")
svmlib.AutoKernelClassifier().fit(*svmlib.read_table("mail.xlsx", label="spam"))
for model in [svmlib.PlattSVM(), svmlib.KernelLogisticRegression()]:
    print(model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]))
"""


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def wheel(folder):
    run("git", "clone", "--quiet", ROOT, "clone", cwd=folder)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "./clone", cwd=folder)
    (file,) = folder.glob("svmlib-*.whl")
    return file


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_installed_library_fits_bundled_data(source, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    python = tmp_path / "venv" / "bin" / "python"
    install = ["-m", "pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt"]
    run(python, *install, source(tmp_path), cwd=tmp_path)
    platt, klr = map(float, run(python, "-I", "-c", FIT_SPAMBASE, cwd=tmp_path).split())
    assert min(platt, klr) > 0.85  # always answering "not spam" scores 0.61
