# @package _global_
# One short round in each stage, before search.
defaults:
  - relaxation@gradients.relaxation: gumbel
  - gates@gradients.gates: product
  - loss@gradients.loss: cross_entropy
  - schedule@gradients.schedule: annealing
  - plateau@gradients.plateau: null  # noise or cooling
  - _self_

optimizer:
  lr: 1.0

gradients:
  _target_: tensor_computer.learn.gradient.descent.Gradients
  optimizer: ${optimizer}
  lr_schedule: ${lr_schedule}
  rounds: 1  # each starts from new random rows
  steps: 150  # in a round
  work: 6.0e8  # the most circuit operations in a round: a costly vocabulary gets fewer steps
  array_share: 0.15  # of that work, for a task with arrays: there the round has not been seen to help search
  restarts: 16  # rows that learn side by side
  batch: 8  # cases in a step
  slots: 6
  temporaries: 2  # variables besides the arguments, the result among them
  width: 8  # bits in a word; more if too few cases fit
  elements: 3  # in a case's arrays; more if too few cases are that short
  spread: 1.0  # of the first logits
  decay: 0.08  # the share of each logit lost in a step, which keeps rejected choices within reach
  fault_cost: 0.05  # for each expected fault, and for not finishing
  auxiliary: 0.0  # the weight of the loss at checkpoints, one after each turn of a loop; words are then bits
  words: bits  # or distributions over small integers, where a task allows them; auto is those only for arrays
  distribution_slots: 4  # in place of `slots`, when words are distributions
  looping: 0.75  # the share of those rows that lean toward beginning with a counted loop, in a task with arrays
  compiled: true  # trace a step into a circuit; false leaves it to autograd, which is slow but takes any gates
