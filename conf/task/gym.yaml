# @package _global_
# A Gymnasium environment, learned from its rewards.
task:
  _target_: tensor_computer.agents.control.task.GymTask
  id: ???  # such as CartPole-v1, module:Name-v0 for one of your own, or a list
  options: {}  # for gymnasium.make, as in +task.options.is_slippery=false
  max_steps: null  # in an episode; null for the environment's limit, or 10,000 if it has none
  goal: null  # the mean return that counts as solved; null for the environment's threshold, if it has one
  fraction_bits: 12  # binary places that floats keep
  labels: []  # names for an observation's cells, in pseudocode
  teacher: null  # module:function or file.py:function, from an observation to an action; this is imitation
  repeats: 10  # rounds of one cycle with no reward and no chance in it, after which a raced episode is given up; or null
  discount: 0.97  # the critic's
  exploring: 15000  # steps in a round
  whims: [0.02, 0.1, 0.1, 0.3, 1.0]  # the chance of a random action, in each part of those
  sweeps: 24  # of the critic over that many steps, in each round
  episodes: 100  # fresh ones, for the final score; up to 16 times as many while the goal is too near to tell
  methods: [planning, tuning, rules]  # those of them that suit the spaces take part

learn: null
gradients: null
racing:
  _target_: tensor_computer.learn.racing.search.Racing
  statements: 256  # tests, branches and arithmetic operations
  proposals: 32  # random edits in a round of rules
  entrants: 4  # of those, the most that race
  rungs: [1, 3, 10]  # trials; each is 8 episodes, or as many as pass 2,000 steps
  keep: 0.3  # the share that goes on to the next rung
  statement_cost: 0.0005  # of 10 bits of program, as a share of the mean return
  renew: 5  # rounds after which the trials are new ones
  polish: 2  # rounds without a shorter program, after which shortening ends
  rounds: null
  allowance: null  # environment steps

policies:
  _target_: tensor_computer.agents.control.job.learn_policies
  task: ${task}
  racing: ${racing}
job: ${policies}
