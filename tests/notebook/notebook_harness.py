"""Runs cells in a real Jupyter kernel, and notebooks in real marimo."""

import json
import re
import sys
from html import unescape
from textwrap import dedent, indent
from typing import NamedTuple

from harness import PATIENCE

PANEL = 'class="im-pytest'


def isolate(patch, home):
    """Keep Jupyter and marimo away from the settings and kernels of whoever runs the tests."""
    for name in ("IPYTHONDIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        patch.setenv(name, str(home / name.lower()))
    for name in ("IM_PROJECT_TESTS", "IM_SOLUTION_SUFFIX", "PYTEST_ADDOPTS"):
        patch.delenv(name, raising=False)
    for name in ("PYTEST_VERSION", "PYTEST_CURRENT_TEST"):  # marimo would take itself to be under test
        patch.delenv(name, raising=False)


class Cell(NamedTuple):
    ok: bool
    number: int
    outputs: list[dict]  # what a front end is left showing, each as a dict by media type
    passing: list[str]  # text that was shown and then replaced

    @property
    def text(self):
        return re.sub(r"\x1b\[[\d;]*m", "", "\n".join(output["text/plain"] for output in self.outputs))

    @property
    def panels(self):
        return [output["text/html"] for output in self.outputs if PANEL in output.get("text/html", "")]

    @property
    def is_green(self):
        return (
            self.ok
            and len(self.panels) == 1
            and bool(re.search(r"(All \d+ tests|The test) passed", self.text))
        )


class Kernel:
    def __init__(self, manager, client):
        self.manager = manager
        self.client = client

    def run(self, source, stop_at=None):
        """`stop_at` is text at the sight of which the Stop button is pressed."""
        outputs, passing, by_id = [], [], {}

        def receive(message):
            nonlocal stop_at
            kind, content = message["msg_type"], message["content"]
            display_id = content.get("transient", {}).get("display_id")
            if kind == "update_display_data":
                passing.append(by_id[display_id]["text/plain"])
                by_id[display_id].update(content["data"])
            elif kind in ("display_data", "execute_result"):
                outputs.append(
                    by_id.setdefault(display_id, content["data"]) if display_id else content["data"]
                )
            elif kind in ("stream", "error"):
                outputs.append({"text/plain": content.get("text") or "\n".join(content["traceback"])})
            if stop_at and outputs and stop_at in outputs[-1]["text/plain"]:
                stop_at = None
                self.manager.interrupt_kernel()

        source = dedent(source).removeprefix("\n")
        reply = self.client.execute_interactive(
            source, output_hook=receive, timeout=PATIENCE, stop_on_error=False
        )
        return Cell(reply["content"]["status"] == "ok", reply["content"]["execution_count"], outputs, passing)


def marimo_notebook(cells):
    bodies = [indent(dedent(cell).strip(), "    ") for cell in cells]
    parts = [f"@app.cell\ndef _():\n{body}\n    return" for body in bodies]
    return "\n\n\n".join(
        ["import marimo\n\napp = marimo.App()", *parts, 'if __name__ == "__main__":\n    app.run()\n']
    )


class MarimoCell(NamedTuple):
    html: str
    printed: str

    @property
    def panels(self):
        return unescape(self.html).replace("\\", "").count(PANEL)

    @property
    def text(self):
        return unescape(re.sub(r"<[^>]*>", "", self.html))


def run_marimo(project, file):
    """What each cell shows once marimo's own kernel has run the notebook."""
    ran = project.run(sys.executable, "-m", "marimo", "export", "session", file)
    saved = project.path / "__marimo__" / "session" / f"{file}.json"
    assert saved.is_file(), ran.output
    return [
        MarimoCell(
            "".join(str(part) for shown in cell["outputs"] for part in shown.get("data", shown).values()),
            "".join(line.get("text", "") for line in cell["console"]),
        )
        for cell in json.loads(saved.read_text(encoding="utf-8"))["cells"]
    ]
