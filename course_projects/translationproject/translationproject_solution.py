"""Translate DNA into protein."""

# Each codon and the letter of its amino acid. A stop codon has "*".
CODON_TABLE = {
    "TTT": "F", "TTC": "F", "TTA": "L", "TTG": "L", "TCT": "S", "TCC": "S", "TCA": "S", "TCG": "S",
    "TAT": "Y", "TAC": "Y", "TAA": "*", "TAG": "*", "TGT": "C", "TGC": "C", "TGA": "*", "TGG": "W",
    "CTT": "L", "CTC": "L", "CTA": "L", "CTG": "L", "CCT": "P", "CCC": "P", "CCA": "P", "CCG": "P",
    "CAT": "H", "CAC": "H", "CAA": "Q", "CAG": "Q", "CGT": "R", "CGC": "R", "CGA": "R", "CGG": "R",
    "ATT": "I", "ATC": "I", "ATA": "I", "ATG": "M", "ACT": "T", "ACC": "T", "ACA": "T", "ACG": "T",
    "AAT": "N", "AAC": "N", "AAA": "K", "AAG": "K", "AGT": "S", "AGC": "S", "AGA": "R", "AGG": "R",
    "GTT": "V", "GTC": "V", "GTA": "V", "GTG": "V", "GCT": "A", "GCC": "A", "GCA": "A", "GCG": "A",
    "GAT": "D", "GAC": "D", "GAA": "E", "GAG": "E", "GGT": "G", "GGC": "G", "GGA": "G", "GGG": "G",
}  # fmt: skip


def translate_codon(codon):
    """Return the amino acid letter of a codon, or "?" if there is no such codon."""
    codon = codon.upper()
    if codon in CODON_TABLE:
        return CODON_TABLE[codon]
    return "?"


def split_codons(dna):
    """Return the whole codons in dna, in upper case."""
    codons = []
    for start in range(0, len(dna), 3):
        codon = dna[start : start + 3]
        if len(codon) == 3:
            codons.append(codon.upper())
    return codons


def translate_orf(dna):
    """Return the protein that dna spells before its first stop codon."""
    protein = ""
    for codon in split_codons(dna):
        amino_acid = translate_codon(codon)
        if amino_acid == "*":
            break
        protein += amino_acid
    return protein
