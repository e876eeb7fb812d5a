# Every analysis.
defaults:
  - protocol_b
  - event_spaces
