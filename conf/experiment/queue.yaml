# @package _global_
# Learn to replay pushes and pops, oldest first.
defaults:
  - override /task: builtin
task:
  name: queue
curriculum: [enqueue, dequeue, queue_step]
calls:
  dequeue: []
  queue_step: [enqueue, dequeue]
budget:
  seconds: 900
