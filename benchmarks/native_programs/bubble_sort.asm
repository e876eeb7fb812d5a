; Learned by: python train.py +experiment=bubble_sort seed=1
.array "values"
bubble_sort:
    MOV R4, R0
    MOV R5, R1
    MOV R7, #1               ; for i in range(1, len(values))
L1:
    CMP R7, R5
    JGE L2
    MOV R0, R4               ; bubble_pass(values)
    MOV R1, R5
    CALL bubble_pass
    ADD R7, R7, #1
    JMP L1
L2:
    HALT
bubble_pass:
    PUSH R4
    PUSH R5
    PUSH R6
    MOV R4, R0
    MOV R5, R1
    MOV R6, #1               ; for i in range(1, len(values))
L3:
    CMP R6, R5
    JGE L4
    ADD R2, R6, #-1          ; x = i + -1
    MOV R0, R4               ; order(values, x, i)
    MOV R1, R5
    MOV R3, R6
    CALL order
    ADD R6, R6, #1
    JMP L3
L4:
    POP R6
    POP R5
    POP R4
    RET
order:
    SHL R12, R3, #2          ; x = values[j]
    RAM_LOAD R14, R0, R12
    SHL R12, R2, #2          ; y = values[i]
    RAM_LOAD R12, R0, R12
    CMP R14, R12             ; if x < y
    JGE L5
    CALL swap                ; swap(values, i, j)
L5:
    RET
swap:
    SHL R12, R3, #2          ; x = values[j]
    RAM_LOAD R14, R0, R12
    SHL R12, R2, #2          ; y = values[i]
    RAM_LOAD R1, R0, R12
    SHL R12, R3, #2          ; values[j] = y
    RAM_STORE R1, R0, R12
    SHL R12, R2, #2          ; values[i] = x
    RAM_STORE R14, R0, R12
    RET
