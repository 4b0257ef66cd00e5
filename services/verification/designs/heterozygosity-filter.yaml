description: A split, and a strict limit on the heterozygotes at a site.
parameters: {T: {loguniform: [5000, 20000]}, X: {loguniform: [8000, 20000]}, A: {loguniform: [8000, 20000]}, B: {loguniform: [8000, 20000]}}
demography: {time_units: generations, demes: [{name: x, epochs: [{start_size: X, end_time: T}]}, {name: a, ancestors: [x], epochs: [{start_size: A}]}, {name: b, ancestors: [x], epochs: [{start_size: B}]}]}
samples: {a: 12, b: 12}
genome: {loci: 2000, length: 200, mutation_rate: 4e-8, recombination_rate: 0}
data: {max_obs_het: 0.4}
inference: {method: sfs, neighbours: false}
