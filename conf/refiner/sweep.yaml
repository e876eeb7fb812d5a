# Hill climbing from the best row, over every other opcode at every slot.
defaults:
  - beam
  - _self_

width: 1
changes: opcodes
patience: 1
