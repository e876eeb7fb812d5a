; Increments every word of 64 KB, a stride apart. A stride of 4 misses once in a line, and one of 256 on every load.
;   python -m tensor_computer run examples/cache.asm --args '[256]' --attach cache --counters
.argument "stride"
.scratch 65536

column:
    MOV R2, R1
cell:
    RAM_LOAD R3, R2, #0x20000
    ADD R3, R3, #1
    RAM_STORE R3, R2, #0x20000
    ADD R2, R2, R0
    CMP R2, #65536
    JLT cell
    ADD R1, R1, #4
    CMP R1, R0
    JLT column
    HALT
