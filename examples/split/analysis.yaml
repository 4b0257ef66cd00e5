description: >
  Two populations that split from one. msprime simulated the data, with a fifth of the calls removed,
  at N_ancestor = 40000, N_north = 60000, N_south = 15000 and T = 12000 generations.
parameters:
  N_ancestor: {loguniform: [5000, 200000]}
  N_north: {loguniform: [5000, 200000]}
  N_south: {loguniform: [5000, 200000]}
  T: {loguniform: [1000, 100000]}
generation_time: 3 # Every time is also given in years.
demography:
  time_units: generations
  demes:
    - name: ancestor
      epochs: [{start_size: N_ancestor, end_time: T}]
    - name: north
      ancestors: [ancestor]
      epochs: [{start_size: N_north}]
    - name: south
      ancestors: [ancestor]
      epochs: [{start_size: N_south}]
genome:
  loci: 2000 # All that were sequenced, with or without SNPs.
  length: 150
  mutation_rate: 1.0e-8
  recombination_rate: 1.0e-8
data:
  vcf: data.vcf.gz
  popmap: popmap.tsv
  locus: chrom
