.array "observation"
.result "action"
.stack 4
.scratch 16
policy:
    MOV R4, R0
    MOV R0, #0
    MOV R1, #1
    MOV R2, #0x20000
    CALL find
    MOV R0, #20
    MOV R1, #1
    MOV R2, #0x20008
    CALL find
    MOV R6, #0
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0, 1)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    MOV R2, #1
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x == 0
    JNE L1
    MOV R6, #1               ; action = 1
L1:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 + 2, 2)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #2
    MOV R2, #2
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L2
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 + 1, 1)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #1
    MOV R2, #1
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L2
    MOV R6, #0               ; action = 0
L2:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0, 4)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    MOV R2, #4
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L3
    RAM_LOAD R8, #0x20008    ; x = row1
    CMP R8, #4               ; if x != 4
    JEQ L3
    RAM_LOAD R0, #0x20000    ; x = cell(row0, column0 + 2, 1)
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #2
    MOV R2, #1
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x == 0
    JNE L3
    MOV R6, #1               ; action = 1
L3:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0, 6)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    MOV R2, #6
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L4
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 2, column0 + 1, 1)
    ADD R0, R0, #-2
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #1
    MOV R2, #1
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x == 0
    JNE L4
    MOV R6, #1               ; action = 1
L4:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0, 5)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    MOV R2, #5
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L5
    RAM_LOAD R8, #0x2000c    ; x = column1
    CMP R8, #5               ; if x < 5
    JGE L5
    RAM_LOAD R8, #0x2000c    ; x = column1
    CMP #2, R8               ; if x >= 2
    JGT L5
    MOV R6, #1               ; action = 1
L5:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 + 2, 3)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #2
    MOV R2, #3
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L6
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 + 1, 1)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #1
    MOV R2, #1
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L6
    MOV R6, #0               ; action = 0
L6:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 - 2, 2)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #-2
    MOV R2, #2
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L7
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 - 1, 1)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #-1
    MOV R2, #1
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L7
    MOV R6, #0               ; action = 0
L7:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 + 2, column0 - 1, 5)
    ADD R0, R0, #2
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #-1
    MOV R2, #5
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L8
    RAM_LOAD R8, R4, #2076   ; x = observation[7][4][1]
    CMP R8, #0               ; if x == 0
    JNE L8
    RAM_LOAD R8, #0x20000    ; x = row0
    CMP R8, #6               ; if x < 6
    JGE L8
    MOV R6, #0               ; action = 0
L8:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 + 2, 4)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #2
    MOV R2, #4
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L9
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 + 1, 1)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #1
    MOV R2, #1
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L9
    MOV R6, #0               ; action = 0
L9:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 + 2, 5)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #2
    MOV R2, #5
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L10
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 + 1, 1)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #1
    MOV R2, #1
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L10
    MOV R6, #0               ; action = 0
L10:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 2, column0 - 2, 5)
    ADD R0, R0, #-2
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #-2
    MOV R2, #5
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L11
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 2, column0 - 1, 1)
    ADD R0, R0, #-2
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #-1
    MOV R2, #1
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L11
    MOV R6, #0               ; action = 0
L11:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 - 2, 4)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #-2
    MOV R2, #4
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L12
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 - 1, 1)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #-1
    MOV R2, #1
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L12
    MOV R6, #0               ; action = 0
L12:
    RAM_LOAD R0, #0x20000    ; x = cell(row0 - 1, column0 - 2, 3)
    ADD R0, R0, #-1
    RAM_LOAD R1, #0x20004
    ADD R1, R1, #-2
    MOV R2, #3
    CALL cell
    MOV R8, R0
    CMP R8, #0               ; if x != 0
    JEQ L13
    RAM_LOAD R8, #0x20000    ; x = row0
    CMP R8, #3               ; if x < 3
    JGE L13
    MOV R6, #0               ; action = 0
L13:
    MOV R0, R6
    HALT
find:
    ADD R0, R0, #2800
L14:
    SUB R0, R0, #28
    JLT L15
    RAM_LOAD R3, R4, R0
    CMP R3, R1
    JNE L14
    DIVU R0, R0, #28
    REMU R1, R0, #10
    DIVU R0, R0, #10
    JMP L16
L15:
    MOV R0, #-1
    MOV R1, #-1
L16:
    RAM_STORE R0, R2
    RAM_STORE R1, R2, #4
    RET
cell:
    CMP R0, #10
    JGEU L17
    CMP R1, #10
    JGEU L17
    MUL R0, R0, #10
    ADD R0, R0, R1
    MUL R0, R0, #7
    ADD R0, R0, R2
    SHL R0, R0, #2
    RAM_LOAD R0, R4, R0
    RET
L17:
    MOV R0, #0
    RET
