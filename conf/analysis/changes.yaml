# What changed since an earlier checkpoint.
changes:
  _target_: umrnn.questions.analyses.Changes
  before: ???  # its file or folder
  count: 10
