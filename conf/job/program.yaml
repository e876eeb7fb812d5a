# @package _global_
defaults:
  - /imitation: null
  - /rl: null
  - /refiner: null
  - /population: null
  - /ladder: null
  - _self_
  - /learn: default
  - /task: ???  # last, since one that is learned from reward brings its own job

curriculum: []  # built-in tasks to learn first
calls: {}  # such as {bubble_sort: [order, bubble_pass]}; a stage that is not listed may call the one before it
cluster: null  # to search on Dask: a number of workers to start here, or a scheduler's address
show_assembly: false  # whether a task of your own prints it, above the Python
budget:
  seconds: 60

learn:
  _target_: tensor_computer.learn.learner.Learner
  imitation: ${oc.select:imitation,null}  # imitation=c clones a compiled reference first
  gradients: ${gradients}
  rl: ${oc.select:rl,null}  # rl=default adds PPO
  refiner: ${oc.select:refiner,null}  # refiner=sweep or refiner=beam
  search:
    _target_: tensor_computer.learn.mcmc.settings.Search
    chains: null  # two for each core, and at least eight
    enumeration: true  # of formulas and folds, beside the chains
  population: ${oc.select:population,null}  # population=default turns on population-based training
  ladder: ${oc.select:ladder,null}  # ladder=default grows length, input size and memory within each task
  methods: []  # your own, tried before search: see docs/guides/extending.md
  trees: true  # false searches a task of your own as statements only
  odds_file: null  # from +experiment=odds; null for the odds that come with the package
  optimize: length  # or steps: the instructions executed
  start: null  # a file of pseudocode to begin from; where it has ?, only those holes are filled
  library: []  # files of routines that the program may call
  shared_library: null  # a .txt file: its routines may be called, and those that are learned are added to it
  limits:
    _target_: tensor_computer.learn.limits.Limits
    operations: null  # such as [ADD,SUB,XOR]; null for the task's own
    without: []  # operations, or any of if, for, while, return
    constants: []  # worth trying, besides those that the data suggests
    registers: 8  # for arguments and variables
    statements: 32
    instructions: null  # in the whole program
    recursion: null  # true lets a routine call itself; null leaves it to the task
    scratch: null  # words of working memory; null leaves it to the task

job:
  _target_: tensor_computer.learn.job.learn_program
  task: ${task}
  learner: ${learn}
  curriculum: ${curriculum}
  calls: ${calls}
  show_assembly: ${show_assembly}
