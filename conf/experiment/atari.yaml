# @package _global_
# Play MinAtar's Breakout and Freeway from their pixel grids.
defaults:
  - override /task: gym
task:
  id: [MinAtar/Breakout-v1, MinAtar/Freeway-v1]
  methods: [rules]
racing:
  statements: 96
  rounds: 24
budget:
  seconds: 600
