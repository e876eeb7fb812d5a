# @package _global_
# Learn to find a key in a sorted array, in logarithmic time.
defaults:
  - override /task: builtin
task:
  name: binary_search
curriculum: [narrow, bisect, confirm]
calls:
  confirm: []
  binary_search: [bisect, confirm]
budget:
  seconds: 300
