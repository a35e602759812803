def read_fasta(filename):
    with open(filename) as file:
        records = file.read().split(">")[1:]
    found = {}
    for record in records:
        header, *lines = record.splitlines()
        found[header.split()[0]] = "".join(lines).upper()
    return found


def split_codons(dna):
    return [dna[i : i + 3].upper() for i in range(0, len(dna) - 2, 3)]


def find_orfs(dna):
    orfs = []
    for start in range(len(dna)):
        codons = split_codons(dna[start:])
        stops = [i for i, codon in enumerate(codons) if codon in ("TAA", "TAG", "TGA")]
        if codons[:1] == ["ATG"] and stops:
            orfs.append("".join(codons[: stops[0] + 1]))
    return orfs


def longest_orf(dna):
    return max(find_orfs(dna), key=len, default=None)
