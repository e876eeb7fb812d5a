# Clone each stage from the traces of the C function that has its name.
_target_: tensor_computer.learn.paper.imitation.method.Imitation
reference:
  _target_: cc.references.References
  path: null  # a C file of your own; null for the references of the built-in tasks
demonstrations: 64  # cases traced at first
rounds: 8  # of cloning; after each, cases that the clone gets wrong are traced too
