# A short program that gives the network's outputs, and where each of its variables lives.
program:
  _target_: extraction.analysis.analyse
  _partial_: true
