description: A split of two populations, seen through RAD loci with a fifth of the calls missing and no record of the loci without SNPs.
parameters:
  N_ancestor: {loguniform: [5000, 1000000]}
  N_a: {loguniform: [1000, 1000000]}
  N_b: {loguniform: [1000, 1000000]}
  T: {loguniform: [1000, 1000000]}
demography:
  time_units: generations
  demes:
    - name: ancestor
      epochs: [{start_size: N_ancestor, end_time: T}]
    - name: a
      ancestors: [ancestor]
      epochs: [{start_size: N_a}]
    - name: b
      ancestors: [ancestor]
      epochs: [{start_size: N_b}]
samples: {a: 10, b: 10}
genome: {loci: 500, length: 95, mutation_rate: 4.6e-9, recombination_rate: 1.0e-8}
data: {locus: chrom, missing: 0.2, invariant_loci: absent}
inference: {simulations: 20000, tolerance: 0.025}
