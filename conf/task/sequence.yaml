# @package _global_
# Integers in order, one a line, whose rule and next ten terms are to be found.
defaults:
  - override /learn@_global_.learn: typed

task:
  _target_: tensor_computer.tasks.sequence.SequenceTask.from_file
  path: ???

sequence:
  _target_: tensor_computer.learn.sequence.learn_sequence
  task: ${task}
  learner: ${learn}
  show_assembly: ${show_assembly}
job: ${sequence}
