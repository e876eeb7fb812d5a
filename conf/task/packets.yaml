# @package _global_
# A dump of packets, one a line, whose check is to be found. Whatever is null is searched for.
# Offsets are in bytes, where 0.5 is a nibble and 0.125 a bit. Negative ones count from the packet's end.
defaults:
  - override /learn@_global_.learn: typed

task:
  _target_: tensor_computer.tasks.packets.task.PacketsTask.from_file
  path: ???
  notation: null  # hex, unpadded_hex, binary, decimal, digits or text
  at: null  # where the check starts, such as -2
  width: null  # the bits that it takes there
  order: null  # big, little or nibbles; hex or decimal, in characters; or digits
  start: null  # where the covered part starts
  stop: null  # and where it stops; 0 is the packet's end
  family: null  # crc, digest, sum, weighted, fletcher or hash
  bad: 0.1  # the largest share of the lines that may be bad receptions

learn: null
gradients: null
packets:
  _target_: tensor_computer.learn.checks.job.learn_packets
  task: ${task}
  show_assembly: ${show_assembly}
job: ${packets}
