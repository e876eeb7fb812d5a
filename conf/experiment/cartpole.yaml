# @package _global_
# Balance Gymnasium's pole with a few instructions.
defaults:
  - override /task: gym
task:
  id: CartPole-v1
  labels: [position, velocity, angle, spin]
  goal: 500
  exploring: 4000
racing:
  statements: 9
  proposals: 128
  entrants: 24
  rungs: [1, 3, 12, 100]
  keep: 0.25
  statement_cost: 0.001
  renew: null
  polish: 1
