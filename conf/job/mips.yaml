# @package _global_
job:
  _target_: extraction.experiments.mips.run_suite
  path: ../shared/suites/mips.jsonl.gz
  tasks: null  # their names, as in [Parity_All,Div_5]; null is all
