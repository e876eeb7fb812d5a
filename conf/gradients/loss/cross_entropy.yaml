_target_: tensor_computer.learn.gradient.losses.CrossEntropy
smoothing: 0.01
