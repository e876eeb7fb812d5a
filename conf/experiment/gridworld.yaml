# @package _global_
# Reach the goal in MiniGrid's empty room, then behind a locked door.
defaults:
  - override /task: gym
task:
  id: [MiniGrid-Empty-Random-5x5-v0, MiniGrid-DoorKey-5x5-v0]
  exploring: 8000
  sweeps: 64
racing:
  statement_cost: 0.0001
  rounds: 14
budget:
  seconds: 600
