_target_: tensor_computer.learn.gradient.schedules.Annealing
hottest: 1.0
coldest: 0.5
warm_up: 0.2  # the share of the steps at the hottest
crystallization: 0.1  # the share run one-hot, with straight-through gradients
