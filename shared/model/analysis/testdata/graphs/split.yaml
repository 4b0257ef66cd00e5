time_units: generations
defaults:
  epoch: {start_size: N}
demes:
  - name: A
  - {name: NO, ancestors: [A], start_time: T}
