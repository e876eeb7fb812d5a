_target_: tensor_computer.learn.gradient.schedules.Annealing
hottest: 1.0
coldest: ${.hottest}
warm_up: 1.0
crystallization: 0.0
