description: One population with two changes of size.
parameters: {T: {loguniform: [500, 50000]}, D: {loguniform: [500, 50000]}, X: {loguniform: [3000, 100000]}, A: {loguniform: [1000, 100000]}, B: {loguniform: [3000, 100000]}}
demography: {time_units: generations, demes: [{name: a, epochs: [{start_size: X, end_time: T + D}, {start_size: A, end_time: T}, {start_size: B}]}]}
samples: {a: 15}
genome: {loci: 5000, length: 100, mutation_rate: 8e-8, recombination_rate: 0}

inference: {method: sfs, neighbours: false}
