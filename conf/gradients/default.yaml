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
  words: bits  # or distributions: the joint machine, over whole states; auto is that, after bits where there is no array
  compiled: true  # trace a step into a circuit; false leaves it to autograd, which is slow but takes any gates
  joint:  # the joint machine's own sizes. A round tries each outline in turn.
    _target_: tensor_computer.learn.gradient.joint.settings.Joint
    restarts: 64  # programs that begin an outline
    survivors: 16  # the worse half is dropped now and then, down to so many
    steps: 40  # for an outline, unless gradients.steps is fewer
    cases: 64  # to begin with; those that the best program fails join them
    batch: 12
    beam: 64  # states kept at each visit to a slot
    outlines:  # slots before, in and after the loop; variables besides the result and a counter; the longest array
      - {before: 5, temporaries: 2, length: 4}
      - {loop: for, body: 3, temporaries: 1, length: 6}
      - {loop: for, before: 1, body: 3, after: 1, temporaries: 1, length: 4}
      - {loop: for, body: 5, temporaries: 2, length: 3}
      - {loop: for, before: 1, body: 4, temporaries: 1, length: 4}
      - {loop: while, body: 3, temporaries: 0, length: 4}
