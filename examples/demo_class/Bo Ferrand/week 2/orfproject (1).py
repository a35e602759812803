def read_fasta(filename):
    result = {}
    with open(filename) as f:
        for row in f.read().splitlines():
            if row.startswith(">"):
                key = row[1:]
                result[key] = ""
            elif row:
                result[key] += row.upper()
    return result


def split_codons(dna):
    dna = dna.upper()
    return [dna[i : i + 3] for i in range(0, len(dna), 3)]


def find_orfs(dna):
    dna = dna.upper()
    hits = []
    for first in range(len(dna)):
        if dna.startswith("ATG", first):
            for last in range(first, len(dna), 3):
                if dna[last : last + 3] in ["TAA", "TAG", "TGA"]:
                    hits.append(dna[first : last + 3])
                    break
    return hits


def longest_orf(dna):
    return max(find_orfs(dna))
