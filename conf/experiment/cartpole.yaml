# @package _global_
# Balance Gymnasium's pole with a few instructions.
defaults:
  - override /task: gym
task:
  id: CartPole-v1
  labels: [position, velocity, angle, spin]
  goal: 500
racing:
  statement_cost: 0.001
