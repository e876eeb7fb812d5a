# Turn an RNN into a Universal Model, and show which patterns carry each prediction.
defaults:
  - run
  - optimizer: adam
  - lr_schedule: cosine
  - _self_
  - model: sat
  - data: sample
  - recipe: unsure
  - analysis: protocol_a

budget:
  seconds: 60  # for training, when no model.checkpoint is named

protocol_a:  # part of every analysis
  _target_: umrnn.study.Trace
  thresholds: [1.0e-4, 1.0e-3, 1.0e-2, 0.1, 1.0]
  depth: 50  # offsets traced back from each prediction
  scoring: exact  # or notes: the one that sparsity.csv, the plots and the printed table show
  positions: null  # trace only the first so many

explain:
  _target_: umrnn.position_report.Request
  position: null  # print the inputs, neurons, patterns and chains behind the prediction made here
  target: null  # the output whose log P is explained; null is the actual one
  versus: null  # another output, to explain the difference of the two logits instead
  inputs: 5
  neurons: 5
  patterns: 10
  chains: 5
  ablate: null  # further neurons and patterns to remove there, as in [h3,e:h3,h3:h7,h7:0x20]

sn:
  _target_: umrnn.files.sn.Format
  decimals: auto  # as many as the model needs to score the same; 0 writes whole numbers, and null every digit
  recurrent: true  # false leaves out the patterns between neurons

job:
  _target_: umrnn.analysis_job.analyze
  model: ${model}
  data: ${data}
  recipe: ${recipe}
  trace: ${protocol_a}
  explain: ${explain}
  sn_format: ${sn}
  analyses: ${analysis}
