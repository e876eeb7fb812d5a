; Learned from the Python function max(values), by: python train.py task=function
.array "values"
.result "result"
largest:
    MOV R2, #-0x80000000     ; result = -2147483648
    MOV R3, #0               ; for i in range(0, len(values))
L1:
    CMP R3, R1
    JGE L2
    SHL R12, R3, #2          ; x = values[i]
    RAM_LOAD R12, R0, R12
    CMP R2, R12              ; result = max(result, x)
    CMOV_N R2, R12, R2
    ADD R3, R3, #1
    JMP L1
L2:
    MOV R0, R2
    HALT
