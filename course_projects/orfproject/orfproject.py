"""Find open reading frames (ORFs) in the sequences of a FASTA file.

README.md has the details and examples. Write your code under each comment.
"""

START_CODON = "ATG"
STOP_CODONS = ["TAA", "TAG", "TGA"]


# 1. Write read_fasta(filename).
#    Return a dict from each name in the file to its sequence, in upper case.


# 2. Write split_codons(dna).
#    Return a list of the whole codons in dna, in upper case.


# 3. Write find_orfs(dna).
#    Return a list of every ORF in dna, in upper case and in the order they start.


# 4. Write longest_orf(dna).
#    Return the longest ORF in dna (the first, if there is a tie), or None if it has no ORF.
