# Protocol B and event spaces.
defaults:
  - protocol_b
  - event_spaces
