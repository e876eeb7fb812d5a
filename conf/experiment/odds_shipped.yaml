# @package _global_
# Train the odds that come with the package, on the tasks that `python -m benchmarks.odds tasks` writes.
defaults:
  - override /job: odds

tasks:
  path: outputs/odds_tasks/exact
  others: [{path: outputs/odds_tasks/64, bits: 64}]
from_scratch: true
odds:
  work: 200000000
  dreams: 128000
  steps: 6000
  routines: 80
optimizer:
  lr: 0.004
  weight_decay: 1.5
