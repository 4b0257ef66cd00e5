# Sudden changes, one-way and uneven migration, admixture, a pulse and an unsampled deme.
time_units: generations
demes:
  - {name: X, epochs: [{start_size: 9000, end_time: 12000}, {start_size: 20000, end_time: 5000}]}
  - {name: A, ancestors: [X], epochs: [{start_size: 3000, end_time: 700}, {start_size: 30000}]}
  - {name: B, ancestors: [X], epochs: [{start_size: 8000}]}
  - {name: G, ancestors: [X], start_time: 9000, epochs: [{start_size: 5000, end_time: 900}]}
  - {name: C, ancestors: [A, B], proportions: [0.3, 0.7], start_time: 1500, epochs: [{start_size: 1200}]}
migrations:
  - {source: A, dest: B, rate: 2.0e-4, start_time: 4000}
  - {source: B, dest: A, rate: 3.0e-5}
  - {source: C, dest: A, rate: 4.0e-4, start_time: 400}
pulses:
  - {sources: [G], dest: B, proportions: [0.2], time: 1000}
