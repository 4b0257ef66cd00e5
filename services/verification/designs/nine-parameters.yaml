description: A split with uneven migration, an earlier change of size, and loci that differ in size.
parameters: {T: {loguniform: [2000, 200000]}, X: {loguniform: [3000, 100000]}, E: {loguniform: [3000, 100000]}, D: {loguniform: [2000, 200000]}, A: {loguniform: [3000, 100000]}, B: {loguniform: [3000, 100000]}, m: {loguniform: [1e-7, 1e-4]}, n: {loguniform: [1e-7, 1e-4]}, cv: {uniform: [0,1]}}
demography: {time_units: generations, demes: [{name: x, epochs: [{start_size: E, end_time: T + D}, {start_size: X, end_time: T}]}, {name: a, ancestors: [x], epochs: [{start_size: A}]}, {name: b, ancestors: [x], epochs: [{start_size: B}]}], migrations: [{source: a, dest: b, rate: m}, {source: b, dest: a, rate: n}]}
samples: {a: 8, b: 8}
genome: {loci: 5000, length: 100, mutation_rate: 4e-8, recombination_rate: 0, size_cv: cv}
inference: {method: sfs, neighbours: false}
