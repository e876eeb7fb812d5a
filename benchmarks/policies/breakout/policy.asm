.array "observation"
.result "action"
.stack 4
.scratch 24
policy:
    MOV R4, R0
    MOV R0, #0
    MOV R1, #1
    MOV R2, #0x20000
    CALL find
    MOV R0, #4
    MOV R1, #1
    MOV R2, #0x20008
    CALL find
    MOV R0, #8
    MOV R1, #1
    MOV R2, #0x20010
    CALL find
    MOV R6, #0
    RAM_LOAD R8, #0x20004    ; x = column0
    RAM_LOAD R9, #0x20014    ; y = column2
    SUB R8, R8, R9           ; x -= y
    CMP R8, #-1              ; if x != -1
    JEQ L1
    RAM_LOAD R8, #0x20004    ; x = column0
    RAM_LOAD R9, #0x2000c    ; y = column1
    SUB R8, R8, R9           ; x -= y
    CMP R8, #1               ; if x < 1
    JGE L1
    MOV R6, #2               ; action = 2
L1:
    RAM_LOAD R8, #0x20004    ; x = column0
    RAM_LOAD R9, #0x20014    ; y = column2
    SUB R8, R8, R9           ; x -= y
    CMP R8, #1               ; if x != 1
    JEQ L2
    RAM_LOAD R8, #0x20004    ; x = column0
    RAM_LOAD R9, #0x2000c    ; y = column1
    CMP R9, R8               ; if y <= x
    JGT L2
    RAM_LOAD R8, #0x20004    ; x = column0
    RAM_LOAD R9, #0x20014    ; y = column2
    SUB R8, R8, R9           ; x -= y
    CMP R8, #2               ; if x != 2
    JEQ L2
    MOV R6, #1               ; action = 1
L2:
    RAM_LOAD R8, #0x20008    ; x = row1
    RAM_LOAD R9, #0x20010    ; y = row2
    SUB R8, R8, R9           ; x -= y
    CMP R8, #1               ; if x < 1
    JGE L3
    RAM_LOAD R8, #0x20004    ; x = column0
    CMP R8, #4               ; if x < 4
    JGE L3
    RAM_LOAD R8, R4, #712    ; x = observation[4][4][2]
    CMP R8, #0               ; if x == 0
    JNE L3
    MOV R6, #2               ; action = 2
L3:
    RAM_LOAD R8, #0x20004    ; x = column0
    RAM_LOAD R9, #0x20014    ; y = column2
    CMP R8, R9               ; if x != y
    JEQ L4
    RAM_LOAD R8, #0x20004    ; x = column0
    RAM_LOAD R9, #0x2000c    ; y = column1
    SUB R8, R8, R9           ; x -= y
    CMP R8, #-1              ; if x == -1
    JNE L4
    RAM_LOAD R8, #0x20008    ; x = row1
    CMP R8, #8               ; if x < 8
    JGE L4
    MOV R6, #0               ; action = 0
L4:
    RAM_LOAD R8, #0x20004    ; x = column0
    RAM_LOAD R9, #0x20014    ; y = column2
    CMP R8, R9               ; if x != y
    JEQ L5
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 + 2, 1)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #2
    MOV R2, #1
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x == 0
    JNE L5
    RAM_LOAD R8, #0x20004    ; x = column0
    RAM_LOAD R9, #0x2000c    ; y = column1
    SUB R8, R8, R9           ; x -= y
    CMP R8, #-2              ; if x == -2
    JNE L5
    MOV R6, #0               ; action = 0
L5:
    RAM_LOAD R8, #0x20008    ; x = row1
    CMP R8, #8               ; if x < 8
    JGE L6
    RAM_LOAD R8, #0x20010    ; x = row2
    CMP R8, #6               ; if x != 6
    JEQ L6
    RAM_LOAD R8, #0x2000c    ; x = column1
    RAM_LOAD R9, #0x20014    ; y = column2
    SUB R8, R8, R9           ; x -= y
    CMP #1, R8               ; if x >= 1
    JGT L6
    MOV R6, #2               ; action = 2
L6:
    RAM_LOAD R8, #0x20004    ; x = column0
    RAM_LOAD R9, #0x2000c    ; y = column1
    SUB R8, R8, R9           ; x -= y
    CMP #3, R8               ; if x >= 3
    JGT L7
    RAM_LOAD R0, #0x20008    ; x = cell(row1 - 1, column1 + 2, 3)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x2000c
    ADD R1, R1, #2
    MOV R2, #3
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x == 0
    JNE L7
    RAM_LOAD R8, #0x20008    ; x = row1
    RAM_LOAD R9, #0x20010    ; y = row2
    SUB R8, R8, R9           ; x -= y
    CMP #1, R8               ; if x >= 1
    JGT L7
    MOV R6, #1               ; action = 1
L7:
    RAM_LOAD R8, #0x20008    ; x = row1
    RAM_LOAD R9, #0x20010    ; y = row2
    SUB R8, R8, R9           ; x -= y
    CMP R8, #1               ; if x < 1
    JGE L8
    RAM_LOAD R8, #0x20014    ; x = column2
    CMP #8, R8               ; if x >= 8
    JGT L8
    RAM_LOAD R8, #0x20004    ; x = column0
    CMP #4, R8               ; if x >= 4
    JGT L8
    MOV R6, #1               ; action = 1
L8:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 2, column0 - 2, 2)
    ADD R0, R0, #-2
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #-2
    MOV R2, #2
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L9
    RAM_LOAD R8, #0x20008    ; x = row1
    CMP #7, R8               ; if x >= 7
    JGT L9
    MOV R6, #1               ; action = 1
L9:
    RAM_LOAD R8, R4, #1368   ; x = observation[8][5][2]
    CMP R8, #0               ; if x != 0
    JEQ L10
    MOV R6, #0               ; action = 0
L10:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 2, column0 - 1, 2)
    ADD R0, R0, #-2
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #-1
    MOV R2, #2
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L11
    RAM_LOAD R8, #0x20004    ; x = column0
    CMP #5, R8               ; if x >= 5
    JGT L11
    MOV R6, #0               ; action = 0
L11:
    MOV R0, R6
    HALT
find:
    ADD R0, R0, #1600
L12:
    SUB R0, R0, #16
    JLT L13
    RAM_LOAD R3, R4, R0
    CMP R3, R1
    JNE L12
    DIVU R0, R0, #16
    REMU R1, R0, #10
    DIVU R0, R0, #10
    JMP L14
L13:
    MOV R0, #-1
    MOV R1, #-1
L14:
    RAM_STORE R0, R2
    RAM_STORE R1, R2, #4
    RET
cell:
    CMP R0, #10
    JGEU L15
    CMP R1, #10
    JGEU L15
    MUL R0, R0, #10
    ADD R0, R0, R1
    MUL R0, R0, #4
    ADD R0, R0, R2
    SHL R0, R0, #2
    RAM_LOAD R0, R4, R0
    RET
L15:
    MOV R0, #0
    RET
