# @package _global_
addition:
  _target_: tensor_computer.agents.networks.grokking.Addition
  modulus: 97
  share: 0.3  # of all pairs, that the transformer trains on

job:
  _target_: tensor_computer.agents.networks.grokking.grok
  addition: ${addition}
  width: 64
  steps: 10000  # at most
  optimizer: ${optimizer}
  search_seconds:  # at most, for the program of each moment
    before: 20
    after: 60
