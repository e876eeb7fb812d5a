# @package _global_
tasks:
  path: ???  # a folder with one file of examples for each task, or one such file; null for none
  bits: null  # as in task=examples, whose other settings may be added with a +
  others: []  # further folders, each with its own settings, such as [{path:words,bits:32}]
start_file: null  # odds to go on from; null for those that come with the package
from_scratch: false

odds:
  _target_: tensor_computer.learn.wake_sleep.job.Recipe
  cycles: 1
  work: 1000000000  # for each task in each cycle; a core does about 100,000,000 a second
  dreams: 10000
  steps: 500
  routines: 40  # at most, beside those that it starts with

job:
  _target_: tensor_computer.learn.wake_sleep.job.train_odds
  tasks: ${tasks}
  start_file: ${start_file}
  from_scratch: ${from_scratch}
  recipe: ${odds}
  optimizer: ${optimizer}
  schedule: ${lr_schedule}
