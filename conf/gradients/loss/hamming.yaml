_target_: tensor_computer.learn.gradient.losses.Distance
power: 1.0
