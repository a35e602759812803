"""Find open reading frames (ORFs) in the sequences of a FASTA file."""

START_CODON = "ATG"
STOP_CODONS = ["TAA", "TAG", "TGA"]


def read_fasta(filename):
    sequences = {}
    with open(filename) as file:
        for line in file:
            line = line.strip()
            if line.startswith(">"):
                name = line[1:].split()[0]
                sequences[name] = ""
            elif line != "":
                sequences[name] += line.upper()
    return sequences


def split_codons(dna):
    codons = []
    for start in range(0, len(dna), 3):
        codon = dna[start : start + 3]
        if len(codon) == 3:
            codons.append(codon.upper())
    return codons


def find_orfs(dna):
    orfs = []
    for start in range(len(dna)):
        if dna[start : start + 3].upper() == START_CODON:
            orf = ""
            for codon in split_codons(dna[start:]):
                orf += codon
                if codon in STOP_CODONS:
                    orfs.append(orf)
                    break
    return orfs


def longest_orf(dna):
    longest = None
    for orf in find_orfs(dna):
        if longest is None or len(orf) > len(longest):
            longest = orf
    return longest
