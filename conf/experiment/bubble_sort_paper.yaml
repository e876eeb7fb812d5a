# @package _global_
# The sort by the paper's own recipe and Table 12's settings, with no chains.
defaults:
  - override /task: builtin
  - override /gradients: paper
  - override /rl: paper
  - override /refiner: beam
task:
  name: bubble_sort
curriculum: [swap, order, bubble_pass]
rl:
  rewards:
    distance: inversions
    auxiliary: 0.1
refiner:
  rewards: ${rl.rewards}
learn:
  search: null
budget:
  seconds: 600
