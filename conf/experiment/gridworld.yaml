# @package _global_
# Reach the goal in MiniGrid's empty room, then behind a locked door.
defaults:
  - override /task: gym
task:
  id: [MiniGrid-Empty-Random-5x5-v0, MiniGrid-DoorKey-5x5-v0]
  goal: 0.95
  exploring: 12000
  whims: [0.05, 0.3, 0.7, 1.0, 1.0]  # rewards are rare
  sweeps: 48
racing:
  statement_cost: 0.0001
  polish: 3
budget:
  seconds: 600
