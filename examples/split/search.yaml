description: >
  Two populations of unknown history. msprime simulated the data, with a fifth of the calls removed, as a split
  36,000 years ago without gene flow, of an ancestor of 40,000 into north (60,000) and south (15,000).
search: {} # Try hundreds of histories, and report what holds across them.
generation_time: 3 # Every time is also given in years.
genome:
  loci: 2000 # All that were sequenced, with or without SNPs.
  length: 150
  mutation_rate: 1.0e-8
  recombination_rate: 1.0e-8
data:
  vcf: data.vcf.gz
  popmap: popmap.tsv
  locus: chrom
