description: A split with even migration.
parameters: {T: {loguniform: [2000, 200000]}, X: {loguniform: [3000, 100000]}, A: {loguniform: [3000, 100000]}, B: {loguniform: [3000, 100000]}, m: {loguniform: [1e-6, 1e-4]}}
demography: {time_units: generations, demes: [{name: x, epochs: [{start_size: X, end_time: T}]}, {name: a, ancestors: [x], epochs: [{start_size: A}]}, {name: b, ancestors: [x], epochs: [{start_size: B}]}], migrations: [{demes: [a, b], rate: m}]}
samples: {a: 6, b: 6}
genome: {loci: 3000, length: 100, mutation_rate: 2e-8, recombination_rate: 0}
inference: {method: sfs, neighbours: false}
