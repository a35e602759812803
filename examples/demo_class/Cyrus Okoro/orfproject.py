def split_codons(dna):
    pieces = []
    while dna:
        pieces.append(dna[:3].upper())
        dna = dna[3:]
    return pieces


def findOrfs(dna):
    return []
