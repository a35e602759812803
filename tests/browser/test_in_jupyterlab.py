import secrets

import nbformat
import pytest
from harness import PATIENCE, RIGHT, WRONG, eventually
from playwright.sync_api import expect

SAYS_WRONG = "transcribe('TAT') should return 'UAU' but returns 'XAX'"
ENDLESS = RIGHT + "def complement(dna):\n    while True: pass"


def accept(dialog):
    print("JupyterLab asked:", dialog.inner_text())
    dialog.locator(".jp-mod-accept").click()


class Lab:
    def __init__(self, page, serve):
        self.page = page
        self.token = secrets.token_hex()
        self.address = serve(
            "jupyterlab",
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            f"--IdentityProvider.token={self.token}",
            "--LabApp.expose_app_in_browser=True",
            # These three would ask the internet.
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
        )

    def open(self, *cells):
        kernel = {
            "kernelspec": {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
        }
        cells = [nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), "lesson.ipynb")
        # Now and then, JupyterLab asks which kernel to use although the notebook names one.
        self.page.add_locator_handler(self.page.locator(".jp-Dialog"), accept)
        self.page.goto(f"{self.address}/lab/tree/lesson.ipynb?token={self.token}")
        expect(self.page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]")).to_be_visible()

    def run_first(self):
        """JupyterLab may replace the kernel just after opening a notebook, and then drops a cell's run."""
        prompt = self.page.locator(".jp-InputPrompt").first

        def has_run():
            if prompt.inner_text() == "[ ]:":
                self.run(0)
            self.page.wait_for_timeout(300)
            return any(map(str.isdigit, prompt.inner_text()))

        assert eventually(has_run, PATIENCE)

    def output(self, number):
        return self.page.locator(".jp-Cell").nth(number).locator(".jp-OutputArea")

    def run(self, number, source=None):
        self.page.locator(".jp-Cell").nth(number).locator(".cm-content").click()
        if source:
            self.page.keyboard.press("ControlOrMeta+a")
            self.page.keyboard.insert_text(source)
        self.page.keyboard.press("ControlOrMeta+Enter")
        return self.output(number)


@pytest.fixture
def lab(page, serve, project):
    project.dna()
    return Lab(page, serve)


def test_a_lesson(lab):
    lab.open("import im_pytest\nkept = 6 * 7", f"%%test dna\n{WRONG}", "kept")
    lab.run_first()
    output = lab.run(1)
    expect(output).to_contain_text("✗ transcribe")
    expect(output).to_contain_text(SAYS_WRONG)

    lab.run(1, f"%%test dna\nimport matplotlib.pyplot as plt\nplt.plot([1, 2])\n{RIGHT}")
    expect(output).to_contain_text("✓ transcribe")
    expect(output.locator(".im-pytest")).to_have_count(1)
    expect(output.locator(".jp-OutputArea-child").first.locator("img")).to_be_visible()

    lab.run(1, f"%%test dna --timeout 2\n{ENDLESS}")
    expect(output).to_contain_text("line 8")

    lab.run(1, f"%%test dna --timeout 600\n{ENDLESS}")
    expect(output).to_contain_text("Checking complement")
    lab.page.locator(".jp-NotebookPanel-toolbar [data-command='notebook:interrupt-kernel']").click()
    expect(output).to_contain_text("stopped before it finished")
    expect(output).not_to_contain_text("Checking complement")
    expect(lab.run(2)).to_contain_text("42")

    lab.run(1, f"%%test dna --raw\n{WRONG}")
    expect(output).to_contain_text("1 failed")
    assert colour(output.get_by_text("PASSED").first) != colour(output.get_by_text("FAILED").first)


def test_the_panel_keeps_its_colours_in_an_untrusted_notebook(lab, project):
    html = project.dna(WRONG).check()._repr_html_()
    saved = nbformat.v4.new_output("display_data", {"text/html": html + "<script></script>"})
    lab.open(nbformat.v4.new_code_cell("check('dna')", outputs=[saved]))
    output = lab.output(0)
    expect(output).to_contain_text(SAYS_WRONG)
    expect(output.locator("script")).to_have_count(0)  # so it was sanitised
    assert colour(output.get_by_text("✓")) != colour(output.get_by_text("✗"))


def colour(element):
    return element.evaluate("element => getComputedStyle(element).color")
