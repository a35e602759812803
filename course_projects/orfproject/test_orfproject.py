import pytest

from im_pytest import requires


@requires.read_fasta
@pytest.mark.hint("A name is the first word of its line, without the >.")
def test_read_fasta_names(module):
    assert list(module.read_fasta("sequences.fasta")) == ["pond", "soil", "moss"]


@requires.read_fasta
@pytest.mark.points(2)
def test_read_fasta_sequences(module):
    assert module.read_fasta("sequences.fasta") == {
        "pond": "CCATGAAATAGGCATGGCTGAATTTCGTTAACC",
        "soil": "GATGCCCGGGTGATT",
        "moss": "CCGGTTAACCATGCC",
    }


@requires.read_fasta
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("", {}, id="empty file"),
        pytest.param("\n>leaf\nAC\n\nGT\n", {"leaf": "ACGT"}, id="blank lines"),
        pytest.param(">leaf\nACGT", {"leaf": "ACGT"}, id="no newline at the end"),
        pytest.param(">Leaf\n>Root\nAC\n", {"Leaf": "", "Root": "AC"}, id="name without bases"),
    ],
)
def test_read_fasta_other_files(module, tmp_path, text, expected):
    path = tmp_path / "other.fasta"
    path.write_text(text)
    assert module.read_fasta(str(path)) == expected


@requires.split_codons
def test_split_codons_whole_codons(module):
    assert module.split_codons("ATGTAA") == ["ATG", "TAA"]
    assert module.split_codons("cccTaaccc") == ["CCC", "TAA", "CCC"]


@requires.split_codons
@pytest.mark.parametrize(("dna", "expected"), [("ATGC", ["ATG"]), ("ATGCC", ["ATG"]), ("AT", []), ("", [])])
def test_split_codons_leftover_bases(module, dna, expected):
    assert module.split_codons(dna) == expected


@requires("find_orfs", "split_codons")
@pytest.mark.parametrize("stop", ["TAA", "TAG", "TGA"])
def test_find_orfs_ends_at_first_stop(module, stop):
    assert module.find_orfs("ATGCCC" + stop + "GGGTAA") == ["ATGCCC" + stop]


@requires("find_orfs", "split_codons")
@pytest.mark.hint("An ORF can start at any position, and it can end on the very last base.")
@pytest.mark.parametrize("dna", ["ATGTAA", "CATGTAA", "CCATGTAA"])
def test_find_orfs_any_position(module, dna):
    assert module.find_orfs(dna) == ["ATGTAA"]


@requires("find_orfs", "split_codons")
@pytest.mark.hint("Count in threes from the ATG. A stop codon counts only if it is one of those groups.")
def test_find_orfs_stop_across_two_codons(module):
    assert module.find_orfs("ATGCTAAGGTGA") == ["ATGCTAAGGTGA"]


@requires("find_orfs", "split_codons")
@pytest.mark.points(2)
def test_find_orfs_several(module):
    assert module.find_orfs("CATGTGACCATGAAATAG") == ["ATGTGA", "ATGAAATAG"]
    assert module.find_orfs("ATGTAAATGTAA") == ["ATGTAA", "ATGTAA"]
    assert module.find_orfs("ATGCCCATGTAG") == ["ATGCCCATGTAG", "ATGTAG"]
    assert module.find_orfs("ATGCATGTAA") == ["ATGTAA"]


@requires("find_orfs", "split_codons")
@pytest.mark.parametrize("dna", ["", "CCCTAA", "ATGCCC", "TAAATG"])
def test_find_orfs_none(module, dna):
    assert module.find_orfs(dna) == []


@requires("find_orfs", "split_codons")
def test_find_orfs_lower_case(module):
    assert module.find_orfs("catgaaatag") == ["ATGAAATAG"]


@requires("longest_orf", "find_orfs", "split_codons")
@pytest.mark.points(2)
@pytest.mark.hint("Compare the lengths of the ORFs. Comparing the strings goes by the alphabet.")
def test_longest_orf_by_length(module):
    assert module.longest_orf("ATGTAA") == "ATGTAA"
    assert module.longest_orf("ATGTAGATGAAACCCTAAATGTTTTAG") == "ATGAAACCCTAA"


@requires("longest_orf", "find_orfs", "split_codons")
@pytest.mark.hint("When several ORFs are equally long, keep the first.")
def test_longest_orf_tie(module):
    assert module.longest_orf("ATGCCCTAAATGGGGTAAATGAAATAA") == "ATGCCCTAA"


@requires("longest_orf", "find_orfs", "split_codons")
def test_longest_orf_none(module):
    assert module.longest_orf("ATGCCC") is None
    assert module.longest_orf("") is None
