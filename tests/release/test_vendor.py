"""Fetching Pyodide, NumPy and the editor: without npm on the machine, and against the checksums."""

import re
import shutil
from subprocess import CalledProcessError

import pytest
import vendor


@pytest.fixture(autouse=True)
def pins(tmp_path, monkeypatch):
    monkeypatch.setattr(vendor, "PINS", shutil.copytree(vendor.PINS, tmp_path / "pins"))
    monkeypatch.setattr(vendor, "DOWNLOADS", tmp_path / "downloads")
    return vendor.PINS


def test_python_alone_is_enough_and_a_second_build_needs_no_network(monkeypatch):
    monkeypatch.setenv("PATH", "")
    folder = vendor.fetch()
    assert (folder / "python" / "pyodide.asm.wasm").read_bytes().startswith(b"\0asm")
    monkeypatch.delattr(vendor, "run")
    assert vendor.fetch() == folder


@pytest.mark.parametrize(
    ("file", "checksum", "message"),
    [
        ("numpy.txt", r"(?<=sha256:)\w{4}", "DO NOT MATCH THE HASHES"),
        ("package-lock.json", r"(?<=sha512-)\w{4}", "EINTEGRITY"),
    ],
)
def test_a_file_with_another_checksum_is_refused(pins, file, checksum, message):
    (pins / file).write_text(re.sub(checksum, "0000", (pins / file).read_text(), count=1))
    with pytest.raises(CalledProcessError) as failure:
        vendor.fetch()
    assert message in failure.value.stderr
    assert list(vendor.DOWNLOADS.iterdir()) == []
