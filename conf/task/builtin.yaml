_target_: tensor_computer.tasks.catalogue.named
name: ???
