# Exponential and linear growth, with migration and without, in years.
time_units: years
generation_time: 5
demes:
  - {name: X, epochs: [{start_size: 9000, end_time: 60000}, {start_size: 2000, end_size: 20000, end_time: 25000}]}
  - {name: A, ancestors: [X], epochs: [{start_size: 1000, end_size: 40000}]}
  - {name: B, ancestors: [X], epochs: [{start_size: 12000, end_size: 1500, size_function: linear}]}
migrations:
  - {source: A, dest: B, rate: 2.0e-4, start_time: 15000}
  - {source: B, dest: A, rate: 5.0e-5, start_time: 15000}
