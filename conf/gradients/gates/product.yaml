_target_: tensor_computer.soft.gates.Product
