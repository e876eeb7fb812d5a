.array "observation"
.result "action"
.stack 0
policy:
    RAM_LOAD R1, R0, #8
    RAM_LOAD R2, R0, #0
    SUB R1, R1, R2
    CMP R1, #-2048
    CMOV_N R1, #-2048, R1
    CMP R1, #2048
    CMOV_N R1, R1, #2048
    RAM_STORE R1, R0, #20
    RAM_LOAD R1, R0, #12
    MUL R1, #2, R1
    RAM_LOAD R2, R0, #4
    MUL R2, #2, R2
    SUB R1, R1, R2
    CMP R1, #-3072
    CMOV_N R1, #-3072, R1
    CMP R1, #4096
    CMOV_N R1, R1, #4096
    RAM_STORE R1, R0, #24
    HALT
