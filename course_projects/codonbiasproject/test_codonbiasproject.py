import itertools

import pytest

from im_pytest import ordered, requires


@requires.count_codons
@pytest.mark.points(2)
def test_count_codons_repeats(module):
    assert module.count_codons("ATG") == {"ATG": 1}
    assert module.count_codons("AAACCCAAATAAAAA") == {"AAA": 3, "CCC": 1, "TAA": 1}


@requires.count_codons
@pytest.mark.hint("Turn each codon into upper case before you look it up and count it.")
def test_count_codons_lower_case(module):
    assert module.count_codons("atgATGaTg") == {"ATG": 3}


@requires.count_codons
@pytest.mark.hint("Skip a group that is not in CODON_TABLE, and go on with the next.")
@pytest.mark.parametrize("dna", ["ATGC", "ATGCC", "NNNATG"])
def test_count_codons_not_a_codon(module, dna):
    assert module.count_codons(dna) == {"ATG": 1}


@requires.count_codons
def test_count_codons_empty(module):
    assert module.count_codons("") == {}


@requires("count_amino_acids", "count_codons")
@pytest.mark.points(2)
@pytest.mark.hint("Several codons can stand for one amino acid. Add their counts together.")
def test_count_amino_acids_adds_up(module):
    assert module.count_amino_acids("AAAATGAAGAAA") == {"K": 3, "M": 1}


@requires("count_amino_acids", "count_codons")
def test_count_amino_acids_every_codon_once(module):
    dna = "".join("".join(bases) for bases in itertools.product("ACGT", repeat=3))
    letters_with = {1: "MW", 2: "CDEFHKNQY", 3: "I*", 4: "AGPTV", 6: "LRS"}
    expected = {letter: count for count, letters in letters_with.items() for letter in letters}
    assert module.count_amino_acids(dna) == expected


@requires("count_amino_acids", "count_codons")
@pytest.mark.parametrize(("dna", "expected"), [("", {}), ("tttNNNttcGG", {"F": 2})])
def test_count_amino_acids_untidy_dna(module, dna, expected):
    assert module.count_amino_acids(dna) == expected


@requires("codon_bias", "count_amino_acids", "count_codons")
@pytest.mark.points(2)
@pytest.mark.hint("Divide by the count of the codon's own amino acid, not by the number of all codons.")
def test_codon_bias_shares(module):
    assert module.codon_bias("ATG") == {"ATG": 1.0}
    assert module.codon_bias("AAGATGAAAAAAAAA") == {"AAG": 0.25, "AAA": 0.75, "ATG": 1.0}


@requires("codon_bias", "count_amino_acids", "count_codons")
@pytest.mark.hint("Do not round the shares.")
def test_codon_bias_thirds(module):
    # A float cannot hold a third exactly, so approx allows a tiny difference.
    assert module.codon_bias("GGTGGCGGC") == pytest.approx({"GGT": 1 / 3, "GGC": 2 / 3})


@requires("codon_bias", "count_amino_acids", "count_codons")
@pytest.mark.points(2)
@pytest.mark.hint("Add the codons to a new dict one by one, from the smallest share to the largest.")
def test_codon_bias_smallest_first(module):
    dna = "ATGAAAAAAAAGAAA"
    expected = {"ATG": 1.0, "AAA": 0.75, "AAG": 0.25}
    # Two dicts are equal whatever their order, so compare lists of their items.
    assert list(module.codon_bias(dna).items()) == list(ordered(expected).items())


@requires("codon_bias", "count_amino_acids", "count_codons")
@pytest.mark.hint("Codons with equal shares keep the order in which they first occur.")
def test_codon_bias_ties(module):
    assert list(module.codon_bias("ATGGGCGGTGGAGGG")) == ["GGC", "GGT", "GGA", "GGG", "ATG"]


@requires("codon_bias", "count_amino_acids", "count_codons")
@pytest.mark.parametrize(("dna", "expected"), [("", {}), ("taaNNNTGAc", {"TAA": 0.5, "TGA": 0.5})])
def test_codon_bias_untidy_dna(module, dna, expected):
    assert module.codon_bias(dna) == expected
