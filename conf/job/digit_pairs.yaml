# @package _global_
defaults:
  - /data: mnist
  - /recipe: images

job:
  _target_: tensor_computer.agents.digit_pairs.learn_from_pairs
  data: ${data}
  label: ???  # of a pair: sum, larger, smaller, product or difference. Only the labels are seen.
  layers: [conv16x5/2, norm, relu, conv32x3/2, norm, relu, linear64, norm, relu]
  program:  # if ?: result = ? else: result = ?
    _target_: tensor_computer.soft.layer.module.ProgramLayer.learnable
    _partial_: true
    branch: true
    candidates: 16
    temperature: 0.02  # at which the holes learn 50 times as fast as the network
  decay: 0.03  # the share that the holes' logits lose on each step
  together:  # how the network and the program are trained
    _target_: tensor_computer.agents.networks.fitting.Recipe
    steps: 200
    batch: 32
    optimizer: ${optimizer}
    schedule: {_target_: train_harness.schedules.Constant}
  recipe: ${recipe}  # and then the network, through the extracted program
  goal: 0.96  # the accuracy on test pairs that counts as solved

data:
  validation: 1000
recipe:
  steps: 500
  batch: 64
  distortion: 0.2
