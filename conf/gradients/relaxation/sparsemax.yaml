_target_: tensor_computer.learn.gradient.relaxations.Sparsemax
