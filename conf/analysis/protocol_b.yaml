# What the data prescribes, compared with what the RNN uses.
protocol_b:
  _target_: umrnn.prior.analysis.ProtocolB
  horizon: 50  # the offsets that a pattern may reach back
  order: 12  # the most symbols in a contiguous context
  skip_order: 2  # the most symbols in a context with skips
  support: null  # the fewest occurrences of a kept pattern; null is once in 20,000 positions, and twice at least
  base: 2.0  # of log-stochastic counting
  coding_order: 4  # of the counting UM that compresses the text
  span: 32768  # the first positions, on which compression, A against B and the order of learning are measured
  precise_positions: 64  # traced again in high precision; 0 leaves that out
  precise_span: 1024  # the first positions, among which they are spread
