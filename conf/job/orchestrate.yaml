# @package _global_
defaults:
  - /data: mnist
  - /recipe: images

networks:  # each ends with a linear layer that scores the classes
  mlp: [linear256, relu, linear128, relu]
  cnn: [conv8x5, relu, max2, conv16x3, relu, max2, linear64, relu]
  deep_mlp: [linear128, relu, linear64, relu, linear64, relu, linear64, relu]
  deep_cnn: [conv8x5, relu, max2, same12x3, relu, mean2, conv16x3, relu, linear48, relu, linear32, relu]

job:
  _target_: tensor_computer.agents.networks.jobs.orchestrate
  data: ${data}
  networks: ${networks}
  use: [mlp, cnn]
  recipe: ${recipe}
  decoys: 2  # for each tensor
