def split_codons(dna):
    return [dna[i : i + 3] for i in range(0, len(dna), 3)]


print(split_codons(input("DNA: ")))
