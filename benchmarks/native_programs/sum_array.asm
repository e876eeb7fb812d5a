; Learned by: python train.py +experiment=sum_array
.array "values"
.result "result"
sum_array:
    MOV R2, #0
    MOV R3, #0               ; for i in range(0, len(values))
L1:
    CMP R3, R1
    JGE L2
    SHL R12, R3, #2          ; x = values[i]
    RAM_LOAD R12, R0, R12
    ADD R2, R2, R12          ; result = result + x
    ADD R3, R3, #1
    JMP L1
L2:
    MOV R0, R2
    HALT
