# @package _global_
defaults:
  - /data: mnist
  - /recipe: images

job:
  _target_: tensor_computer.agents.networks.jobs.export_network
  data: ${data}
  layers: ???
  recipe: ${recipe}
  goal: 0.95  # the test accuracy that counts as solved
