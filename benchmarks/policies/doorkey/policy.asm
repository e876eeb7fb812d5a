.array "observation"
.result "action"
.stack 4
.scratch 24
policy:
    MOV R4, R0
    MOV R0, #0
    MOV R1, #4
    MOV R2, #0x20000
    CALL find
    MOV R0, #0
    MOV R1, #5
    MOV R2, #0x20008
    CALL find
    MOV R0, #0
    MOV R1, #8
    MOV R2, #0x20010
    CALL find
    MOV R6, #0
    RAM_LOAD R8, #0x20008    ; x = row1
    CMP #3, R8               ; if x >= 3
    JGT L1
    RAM_LOAD R8, R4, #60     ; x = observation[0][5][0]
    CMP R8, #0               ; if x == 0
    JNE L1
    MOV R6, #5               ; action = 5
L1:
    RAM_LOAD R8, R4, #204    ; x = observation[2][3][0]
    CMP R8, #0               ; if x != 0
    JEQ L2
    MOV R6, #2               ; action = 2
L2:
    RAM_LOAD R8, #0x20000    ; x = row0
    CMP R8, #0               ; if x < 0
    JGE L3
    RAM_LOAD R8, R4, #60     ; x = observation[0][5][0]
    CMP R8, #0               ; if x == 0
    JNE L3
    RAM_LOAD R8, #0x20008    ; x = row1
    CMP R8, #2               ; if x != 2
    JEQ L3
    MOV R6, #1               ; action = 1
L3:
    RAM_LOAD R8, R4, #396    ; x = observation[4][5][0]
    CMP R8, #2               ; if x != 2
    JEQ L4
    MOV R6, #2               ; action = 2
L4:
    RAM_LOAD R8, R4, #412    ; x = observation[4][6][1]
    CMP R8, #4               ; if x == 4
    JNE L5
    MOV R6, #1               ; action = 1
L5:
    RAM_LOAD R8, R4, #244    ; x = observation[2][6][1]
    CMP R8, #4               ; if x == 4
    JNE L6
    RAM_LOAD R8, R4, #324    ; x = observation[3][6][0]
    CMP R8, #1               ; if x != 1
    JEQ L6
    MOV R6, #0               ; action = 0
L6:
    RAM_LOAD R8, #0x20010    ; x = row2
    CMP R8, #3               ; if x == 3
    JNE L7
    MOV R6, #2               ; action = 2
L7:
    RAM_LOAD R8, #0x2000c    ; x = column1
    CMP R8, #5               ; if x == 5
    JNE L8
    MOV R6, #3               ; action = 3
L8:
    RAM_LOAD R8, #0x20008    ; x = row1
    CMP #4, R8               ; if x >= 4
    JGT L9
    MOV R6, #1               ; action = 1
L9:
    MOV R0, R6
    HALT
find:
    ADD R0, R0, #588
L10:
    SUB R0, R0, #12
    JLT L11
    RAM_LOAD R3, R4, R0
    CMP R3, R1
    JNE L10
    DIVU R0, R0, #12
    REMU R1, R0, #7
    DIVU R0, R0, #7
    JMP L12
L11:
    MOV R0, #-1
    MOV R1, #-1
L12:
    RAM_STORE R0, R2
    RAM_STORE R1, R2, #4
    RET
