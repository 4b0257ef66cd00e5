description: A split, and a later pulse of admixture.
parameters: {T: {loguniform: [2000, 50000]}, X: {loguniform: [5000, 50000]}, A: {loguniform: [3000, 50000]}, B: {loguniform: [3000, 50000]}, f: {uniform: [0, 0.5]}, w: {uniform: [0.01, 0.99]}}
demography: {time_units: generations, demes: [{name: x, epochs: [{start_size: X, end_time: T}]}, {name: a, ancestors: [x], epochs: [{start_size: A}]}, {name: b, ancestors: [x], epochs: [{start_size: B}]}], pulses: [{sources: [a], dest: b, proportions: [f], time: w * T}]}
samples: {a: 8, b: 8}
genome: {loci: 5000, length: 200, mutation_rate: 2e-8, recombination_rate: 0}
inference: {method: sfs, neighbours: false}
