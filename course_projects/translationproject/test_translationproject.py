import pytest

from im_pytest import requires


@requires.translate_codon
def test_translate_codon_start(module):
    assert module.translate_codon("ATG") == "M"


@requires.translate_codon
def test_translate_codon_whole_table(module):
    # The genetic code as textbooks list it: TTT, TTC, TTA, TTG, TCT and so on.
    codons = [first + second + third for first in "TCAG" for second in "TCAG" for third in "TCAG"]
    letters = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"
    for codon, letter in zip(codons, letters, strict=True):
        assert module.translate_codon(codon) == letter


@requires.translate_codon
@pytest.mark.hint("The codons in CODON_TABLE are all in upper case.")
def test_translate_codon_lower_case(module):
    assert module.translate_codon("atg") == "M"
    assert module.translate_codon("tGg") == "W"


@requires.translate_codon
@pytest.mark.parametrize("text", ["NNN", "AT", "ATGA", ""])
def test_translate_codon_unknown(module, text):
    assert module.translate_codon(text) == "?"


@requires.split_codons
@pytest.mark.points(2)
def test_split_codons_whole_codons(module):
    assert module.split_codons("ATGTAA") == ["ATG", "TAA"]
    assert module.split_codons("CCC") == ["CCC"]
    assert module.split_codons("GGGTAAGGGNNN") == ["GGG", "TAA", "GGG", "NNN"]


@requires.split_codons
@pytest.mark.hint("A piece with fewer than three bases is not a codon.")
@pytest.mark.parametrize("dna", ["ATGC", "ATGCC"])
def test_split_codons_leftover_bases(module, dna):
    assert module.split_codons(dna) == ["ATG"]


@requires.split_codons
def test_split_codons_too_short(module):
    assert module.split_codons("") == []
    assert module.split_codons("AT") == []


@requires.split_codons
def test_split_codons_lower_case(module):
    assert module.split_codons("atgAaa") == ["ATG", "AAA"]


@requires("translate_orf", "translate_codon", "split_codons")
@pytest.mark.points(2)
def test_translate_orf_without_stop(module):
    assert module.translate_orf("ATGAAATGG") == "MKW"
    assert module.translate_orf("CCCATGGA") == "PM"


@requires("translate_orf", "translate_codon", "split_codons")
@pytest.mark.hint("The protein ends just before the first stop codon.")
@pytest.mark.parametrize("stop", ["TAA", "TAG", "TGA"])
def test_translate_orf_ends_at_first_stop(module, stop):
    assert module.translate_orf("ATGTTT" + stop + "GGGTAA") == "MF"


@requires("translate_orf", "translate_codon", "split_codons")
@pytest.mark.hint("TAA is a stop only when it is one whole codon. Here the codons are ATG, CTA and AGG.")
def test_translate_orf_stop_across_two_codons(module):
    assert module.translate_orf("ATGCTAAGG") == "MLR"


@requires("translate_orf", "translate_codon", "split_codons")
def test_translate_orf_untidy_dna(module):
    assert module.translate_orf("ATGNNNAAA") == "M?K"
    assert module.translate_orf("atgcattgaccc") == "MH"


@requires("translate_orf", "translate_codon", "split_codons")
def test_translate_orf_no_protein(module):
    assert module.translate_orf("") == ""
    assert module.translate_orf("TAAATG") == ""
