# @package _global_
# PPO, with no gradients through the machine and no search.
defaults:
  - override /rl: default

learn:
  gradients: null
  search: null
optimizer: null
