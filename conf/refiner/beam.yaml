# Beam search from the rows that gradients or PPO leave.
defaults:
  - /rewards@rewards: default
  - _self_

_target_: tensor_computer.learn.paper.beam.Beam
width: 8  # rows kept
changes: all  # one opcode, target or operand at a time; or opcodes alone
patience: 3  # generations without a better row, after which it ends
cases: 32  # that each row runs on
