# Turn an RNN into a Universal Model, and show which patterns carry each prediction.
defaults:
  - run
  - optimizer: adam
  - lr_schedule: cosine
  - _self_
  - model: sat
  - data: sample
  - recipe: sat
  - analysis: protocol_a

budget:
  seconds: 60  # for training, when no model.checkpoint is named

protocol_a:  # part of every analysis
  _target_: umrnn.study.Trace
  thresholds: [1.0e-4, 1.0e-3, 1.0e-2, 0.1, 1.0]
  depth: 50  # offsets traced back from each prediction
  scoring: exact  # or notes: the one that sparsity.csv, the plots and the printed table show

sn:
  _target_: umrnn.files.sn.Format
  decimals: 0  # null writes strengths unrounded
  recurrent: true  # false leaves out the patterns between neurons

job:
  _target_: umrnn.analysis_job.analyze
  model: ${model}
  data: ${data}
  recipe: ${recipe}
  trace: ${protocol_a}
  sn_format: ${sn}
  analyses: ${analysis}
