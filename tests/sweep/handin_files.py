"""Builds downloads and notebooks for the tests, and sweeps them."""

import io
import json
import zipfile

from im_pytest.sweep.choosing import Wanted, choose
from im_pytest.sweep.download import open_download

GOOD = "def reverse(dna):\n    return dna[::-1]\n"
OTHER = "def reverse(dna):\n    return dna\n"
STUB = "# Write reverse.\ndef reverse(dna):\n    pass\n"
DNA = Wanted("dna", frozenset({"reverse", "gc_count"}), frozenset(), STUB.encode(), frozenset({"sample.txt"}))


def folder(path, files):
    path.mkdir(exist_ok=True)
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            (path / name).mkdir(exist_ok=True)
        else:
            (path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def zip_bytes(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def zipped(path, files):
    path = path.with_suffix(".zip")
    path.write_bytes(files if isinstance(files, bytes) else zip_bytes(files))
    return path


def with_directory_field(data, offset, value):
    """A zip whose first entry claims something else: its flags are at 8, its unpacked size at 24."""
    start = data.index(b"PK\x01\x02") + offset
    return data[:start] + value + data[start + len(value) :]


def notebook(*sources):
    cells = [{"cell_type": "code", "source": source.splitlines(keepends=True)} for source in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4})


def works(path, wanted=DNA):
    with open_download(path, [wanted.project, *wanted.others]) as download:
        return {bundle.student.label: choose(bundle, wanted) for bundle in download.bundles}


def sweep(project, *args, **how):
    code, output = project.command("--sweep", ".", "--handins", "in", *args, **how)
    assert code == 0, output
    results = json.loads((project.path / "sweep-report/results.json").read_text(encoding="utf-8"))
    return {row["student"]: row for row in results["handins"]}


def marks(rows):
    return {student: (row["state"], row["points"]) for student, row in rows.items()}


def hand_in(project, **programs):
    for student, code in programs.items():
        project.write(f"in/{student}/dna.py", code)
