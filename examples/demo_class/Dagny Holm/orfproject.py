import re


def read_fasta(filename):
    with open(filename) as handle:
        text = handle.read()
    pairs = re.findall(r">(\S+).*\n?([^>]*)", text)
    return {name: bases.replace("\n", "").upper() for name, bases in pairs}


def split_codons(dna):
    print(re.findall("...", dna.upper()))


def find_orfs(dna):
    return re.findall("(?=(ATG(?:...)*?(?:TAA|TAG|TGA)))", dna.upper())


def longest_orf(dna):
    orfs = find_orfs(dna)
    if orfs:
        return max(orfs)
    return None
