description: One population that falls in size and then grows.
parameters: {T: {loguniform: [300, 30000]}, X: {loguniform: [5000, 50000]}, A: {loguniform: [300, 30000]}, B: {loguniform: [10000, 1e+06]}}
demography: {time_units: generations, demes: [{name: a, epochs: [{start_size: X, end_time: T}, {start_size: A, end_size: B}]}]}
samples: {a: 30}
genome: {loci: 50000, length: 200, mutation_rate: 2e-8, recombination_rate: 0}
inference: {method: sfs, neighbours: false}
