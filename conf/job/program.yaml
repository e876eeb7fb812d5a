# @package _global_
defaults:
  - /task: ???
  - /learn: default
  - _self_

curriculum: []  # built-in tasks to learn first; each stage may call the routine of the one before
budget:
  seconds: 60

job:
  _target_: tensor_computer.learn.job.learn_program
  task: ${task}
  learner: ${learn}
  curriculum: ${curriculum}
