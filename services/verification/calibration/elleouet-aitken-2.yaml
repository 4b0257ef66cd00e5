description: Model 2 of Elleouet & Aitken (2018), on 1,000 loci of 100 bp. The ranges and rates are assumed.
parameters:
  N1: {uniform: [10000, 100000]}
  N2: {uniform: [10000, 100000]}
  N02: {uniform: [2, 1000]}
  Texp: {loguniform: [2, 10000]}
demography:
  time_units: generations
  demes:
    - name: pop1
      epochs: [{start_size: N1}]
    - name: pop2
      ancestors: [pop1]
      start_time: Texp
      epochs: [{start_size: N02, end_size: N2}]
samples: {pop1: 10, pop2: 10}
genome:
  loci: 1000
  length: 100
  mutation_rate: 1.0e-8
  recombination_rate: 1.0e-8
data:
  locus: chrom
  phased: false
  ancestral: ref
statistics: [msabc-unphased]
inference: {simulations: 20000, tolerance: 0.025}
