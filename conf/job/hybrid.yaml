# @package _global_
defaults:
  - /data: mnist
  - /recipe: images

hybrid:
  _target_: tensor_computer.agents.networks.hybrid.Hybrid
  template: ???
  soft: 0.1  # the share of the recipe's steps before the body crystallizes
  reach: 1  # the program may glance at the image moved by up to this many pixels each way
  glance_steps: 400
  glance_lr: 0.001
  price: 0.001  # in nats, of a million multiply-adds

job:
  _target_: tensor_computer.agents.networks.jobs.learn_hybrid
  data: ${data}
  hybrid: ${hybrid}
  recipe: ${recipe}
  goal: 0.95  # the test accuracy that counts as solved
