_target_: tensor_computer.learn.learner.Learner
optimize: length  # or steps: the instructions executed
limits:
  _target_: tensor_computer.learn.limits.Limits
  operations: null  # such as [ADD,SUB,XOR]; null for the task's own
  without: []  # operations, or any of if, for, while, return
  constants: []  # worth trying, besides those that the data suggests
  registers: 8  # for arguments and variables
  statements: 24
  instructions: null  # in the whole program
search:
  _target_: tensor_computer.learn.search.population.Search
  chains: null  # two for each core, and at least eight
