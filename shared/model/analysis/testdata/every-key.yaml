description: Every key at once. The settings are not meant to make sense together.
parameters:
  N: {lognormal: {median: 1e4, sdlog: 1, min: 100, max: 1e6}}
  T: {gamma: {shape: 2, scale: 1000, min: 200, max: 1e4}}
  mu: {normal: {mean: 1e-8, sd: 2e-9, min: 1e-9, max: 3e-8}}
  years: 25 * T
constraints:
  - T < 4 * N
models:
  isolation:
    weight: 3
    group: no gene flow
    parameters:
      cv: {uniform: [0, 1]}
    demography: graphs/split.yaml
  pulse:
    weight: 1
    parameters:
      cv: 0.5
      f: {uniform: [0, 1]}
    constraints: [f < 0.5]
    demography:
      time_units: generations
      demes:
        - name: A
          epochs:
            - &steady {start_size: N}
        - name: NO
          ancestors: [A]
          start_time: T
          epochs:
            - <<: *steady
              end_size: 2 * N
              size_function: linear
      pulses:
        - {sources: [A], dest: NO, proportions: [f], time: T / 2}
samples:
  A: 10
  NO: {individuals: 4, time: T / 10}
genome:
  loci: 1e4
  length: 2_000
  ploidy: 1
  mutation_rate: {mean: mu, cv: 0.3}
  recombination_rate: {map: rates.txt}
  size_cv: cv
  migration_cv: 1
  algorithm: smc-prime
data:
  vcf: [1.vcf, /data/2.vcf]
  popmap: map.tsv
  locus: window
  callable: mask.bed
  exclude: {files: genes.gff, flank: 10000}
  chromosomes: [01, X]
  windows: {count: 500, gap: 20000, min_callable: 0.8}
  invariant_loci: absent
  phased: yes
  switch_error: 0.01
  ancestral: {outgroup: NA}
  ancestral_error: 0.02
  min_mac: 2
  min_maf: 0.05
  snps_per_locus: random
  thin: 10
  min_depth: 6
  min_gq: 20
  max_missing: 0
  max_obs_het: 0.7
  exclude_samples: [007]
  failed_snps: real
  missing: 0.1
  sequencing: {depth: observed, error_rate: 1e-3}
statistics: [msabc, pi, moments: [mean]]
inference:
  method: ridge
  simulations: 1e5
  tolerance: 0.01
  reduce: pls
  components: 4
  transform: logit
  scale: mad
  heteroscedastic: true
  recalibrate: false
seed: 18446744073709551615
