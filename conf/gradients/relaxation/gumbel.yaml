_target_: tensor_computer.learn.gradient.relaxations.Gumbel
noise: 1.0
