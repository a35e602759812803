from textwrap import indent

from harness import RIGHT, WRONG
from playwright.sync_api import expect

SAYS_WRONG = "transcribe('TAT') should return 'UAU' but returns 'XAX'"
ENDLESS = RIGHT.replace("return dna.translate", "while True: dna.translate")
IMPORTS = "import marimo as mo\nfrom im_pytest import check, checking"


def start(project, serve, mode, *cells):
    bodies = [f"@app.cell\ndef _():\n{indent(cell, '    ')}\n    return\n\n" for cell in cells]
    project.dna().write("lesson.py", "import marimo\napp = marimo.App()\n\n" + "".join(bodies))
    project.write(".marimo.toml", "[runtime]\nauto_instantiate = true")
    return serve("marimo", mode, "lesson.py", "--headless", "--no-token", "--host=127.0.0.1")


def block(code, options=""):
    return f"with checking('dna'{options}):\n{indent(code, '    ')}"


def cell(page, number):
    return page.locator(".marimo-cell").nth(number)


def output(page, number):
    return cell(page, number).locator(".output-area")


def run(page, number, source):
    cell(page, number).locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(source)
    page.keyboard.press("ControlOrMeta+Enter")


def test_a_lesson(project, serve, page):
    cells = [IMPORTS, block(WRONG), "check('dna', complement, transcribe)\n'after'", "kept = 6 * 7", "pass"]
    page.goto(start(project, serve, "edit", *cells))
    expect(output(page, 1)).to_contain_text("✗ transcribe")
    expect(output(page, 2)).to_contain_text(SAYS_WRONG)

    run(page, 1, block(RIGHT))
    expect(output(page, 1)).to_contain_text("✓ transcribe")
    expect(output(page, 2)).to_contain_text("✓ transcribe")
    expect(output(page, 2)).to_contain_text("after")
    expect(page.locator(".im-pytest")).to_have_count(2)

    run(page, 2, "pass")
    run(page, 1, block(ENDLESS, ", timeout=2"))
    expect(output(page, 1)).to_contain_text("line 3")
    expect(output(page, 1)).not_to_contain_text("Checking complement")

    run(page, 1, block(ENDLESS, ", timeout=600"))
    expect(output(page, 1)).to_contain_text("Checking complement")
    page.get_by_test_id("interrupt-button").click()
    expect(cell(page, 1)).to_contain_text("stopped before it finished")
    expect(cell(page, 1)).not_to_contain_text("Traceback")
    run(page, 4, "kept")
    expect(output(page, 4)).to_contain_text("42")


def test_marimos_own_test_cells_still_work(project, serve, page):
    # With or without this plugin, marimo 0.26 loses its first test run if that is the first use of sysconfig.
    imports = f"{IMPORTS}\nimport sysconfig\nsysconfig.get_paths();"
    own_test = "def test_own():\n    assert transcribe('T') == 'U'"
    page.goto(start(project, serve, "edit", imports, block(WRONG), own_test))
    expect(cell(page, 2)).to_contain_text("Passed: 0, Failed: 1")
    run(page, 1, block(RIGHT))
    expect(cell(page, 2)).to_contain_text("Passed: 1, Failed: 0")


def test_a_watched_file_is_checked_again(project, serve, page):
    page.goto(start(project, serve, "edit", IMPORTS, "code = mo.watch.file('dna.py')", "check(code)"))
    expect(output(page, 2)).to_contain_text("✓ transcribe")
    project.write("dna.py", WRONG)
    expect(output(page, 2)).to_contain_text(SAYS_WRONG)


def test_two_users_of_one_app_get_their_own_results(project, serve, new_page):
    # Neither check can end before the other has begun.
    meet = """
def complement(dna):
    import pathlib, time
    if given:
        pathlib.Path(given + ".here").touch()
        while len(list(pathlib.Path().glob("*.here"))) < 2:
            time.sleep(0.05)
    return "TTG"

def transcribe(dna):
    return dna.replace("T", given)
"""
    cells = [IMPORTS, "letter = mo.ui.text()\nletter", "given = letter.value", block(meet, ", timeout=60")]
    address = start(project, serve, "run", *cells)
    users = {"U": new_page(), "X": new_page()}
    for user in users.values():
        user.goto(address)
        expect(user.locator(".im-pytest")).to_contain_text("✗ transcribe")
    for letter, user in users.items():
        user.get_by_role("textbox").fill(letter)
        user.keyboard.press("Enter")
    expect(users["U"].locator(".im-pytest")).to_contain_text("All 2 tests passed")
    expect(users["X"].locator(".im-pytest")).to_contain_text(SAYS_WRONG)
    expect(users["X"].locator(".im-pytest")).to_contain_text("✓ complement")
