"""Measure which codons a gene prefers for each amino acid."""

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


def count_codons(dna):
    """Return how often each valid codon occurs in dna."""
    counts = {}
    for start in range(0, len(dna), 3):
        codon = dna[start : start + 3].upper()
        if codon in CODON_TABLE:
            counts[codon] = counts.get(codon, 0) + 1
    return counts


def count_amino_acids(dna):
    """Return how many codons in dna stand for each amino acid."""
    totals = {}
    for codon, count in count_codons(dna).items():
        amino_acid = CODON_TABLE[codon]
        totals[amino_acid] = totals.get(amino_acid, 0) + count
    return totals


def codon_bias(dna):
    """Return each codon's share of its amino acid, smallest share first."""
    totals = count_amino_acids(dna)
    shares = {}
    for codon, count in count_codons(dna).items():
        shares[codon] = count / totals[CODON_TABLE[codon]]

    smallest_first = {}
    for codon in sorted(shares, key=shares.get):
        smallest_first[codon] = shares[codon]
    return smallest_first
