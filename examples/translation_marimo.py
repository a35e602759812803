import marimo

__generated_with = "0.26.0"
app = marimo.App()


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    # From DNA to protein

    One test file, `test_translationproject.py`, used in three ways.
    """)
    return


@app.cell
def _():
    import runpy

    import marimo as mo
    import pytest

    from im_pytest import check, checking

    return check, checking, mo, pytest, runpy


@app.cell
def _(mo, runpy):
    project = mo.notebook_dir().parent / "course_projects" / "translationproject" / "translationproject.py"
    CODON_TABLE = runpy.run_path(str(project))["CODON_TABLE"]
    return CODON_TABLE, project


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    ## 1. The panel

    `check` tests the code in `translationproject.py`. It is only a stub, so the panel lists what to write.
    The file is watched: save it in any editor, and the check runs again.
    """)
    return


@app.cell
def _(mo, project):
    code_file = mo.watch.file(project)
    return (code_file,)


@app.cell
def _(check, code_file):
    check(code_file)
    return


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    You can also write the code here. `checking` checks its block in place of the file.
    `split_codons` has a mistake. Read the panel, put it right and run the cell again.
    """)
    return


@app.cell
def _(CODON_TABLE, checking, project):
    with checking(project):

        def translate_codon(codon):
            return CODON_TABLE.get(codon.upper(), "?")

        def split_codons(dna):
            codons = []
            for start in range(0, len(dna), 3):
                codons.append(dna[start : start + 3].upper())
            return codons

    return split_codons, translate_codon


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    ## 2. What pytest says

    The same tests, in pytest's own words. A line that starts with `E` says what went wrong.
    This cell runs again whenever you change one of the two functions.
    """)
    return


@app.cell
def _(check, project, split_codons, translate_codon):
    check(project, translate_codon, split_codons, raw=True, failfast=True)
    return


@app.cell(hide_code=True)
def _(mo):
    mo.md("""
    ## 3. Your own tests

    With no project named, the tests are the `test_` functions that you write beside the code.
    Say an AI wrote `reverse_complement`. Add a test for lower-case DNA: does it still pass?
    """)
    return


@app.cell
def _(checking, pytest):
    with checking():

        def reverse_complement(dna):
            return dna.translate(str.maketrans("ACGT", "TGCA"))[::-1]

        def test_reverse_complement():
            assert reverse_complement("AAC") == "GTT"

        @pytest.mark.parametrize("dna", ["", "A", "GATTACA"])
        def test_twice_gives_the_original(dna):
            assert reverse_complement(reverse_complement(dna)) == dna

    return


if __name__ == "__main__":
    app.run()
