.scratch 1024
_start:
    CALL click_button
    HALT
click_button:
    MOV R0, #0
    CALL field
    MOV R1, R0
    MOV R0, #0x40000
    CALL find
    CALL click
    RET
field:
    PUSH R4
    MOV R4, R0
    MOV R0, #0x40000004
    CALL word
    CMP R4, R0
    JGE L1
    MUL R0, #8, R4
    ADD R0, #0x4000000c, R0
    CALL word
    JMP L2
L1:
    MOV R0, #0
L2:
    POP R4
    RET
find:
    PUSH R4
    PUSH R5
    PUSH R7
    MOV R4, R0
    MOV R5, R1
    MOV R0, #0x40004000
    MOV R1, R4
    CALL seek
    MOV R7, R0
    MOV R0, R7
    CMP R0, #0
    JEQ L3
    MOV R0, R5
L3:
    CMP R0, #0
    JEQ L5
    ADD R0, R7, #12
    CALL word
    MOV R1, R5
    CALL same
    CMP R0, #0
    JEQ L4
    MOV R0, R7
    JMP L6
L4:
    MOV R0, R7
    MOV R1, R4
    CALL after
    MOV R7, R0
    MOV R0, R7
    CMP R0, #0
    JEQ L3
    MOV R0, R5
    JMP L3
L5:
    MOV R0, #0
L6:
    POP R7
    POP R5
    POP R4
    RET
click:
    PUSH R4
    MOV R4, R0
    CMP R4, #0
    JEQ L7
    MOV R0, R4
    CALL scroll_to
    ADD R0, R4, #24
    CALL word
    CALL press
    MOV R0, #0x20000060
    MOV R1, #1
    CALL set_word
L7:
    POP R4
    RET
word:
    RAM_LOAD R0, R0
    RET
seek:
    PUSH R4
    PUSH R5
    MOV R4, R0
    MOV R5, R1
    MOV R0, R4
    CALL word
L8:
    CMP R0, #0
    JEQ L13
    MOV R0, R5
    CALL byte
    XOR R12, R0, #0
    SLTU R0, R12, #1
    CMP R0, #0
    JNE L9
    ADD R0, R4, #0
    CALL word
    MOV R1, R5
    CALL same
L9:
    CMP R0, #0
    JNE L10
    ADD R0, R4, #4
    CALL word
    MOV R1, R5
    CALL same
L10:
    CMP R0, #0
    JNE L11
    ADD R0, R4, #8
    CALL word
    MOV R1, R5
    CALL same
L11:
    CMP R0, #0
    JEQ L12
    MOV R0, R4
    JMP L14
L12:
    ADD R4, R4, #44
    MOV R0, R4
    CALL word
    JMP L8
L13:
    MOV R0, #0
L14:
    POP R5
    POP R4
    RET
same:
    PUSH R4
    PUSH R5
    PUSH R6
    MOV R4, R0
    MOV R5, R1
    MOV R0, R4
    CALL byte
    MOV R6, R0
    MOV R0, R5
    CALL byte
L15:
    CMP R6, R0
    JNE L17
    MOV R0, R4
    CALL byte
    CMP R0, #0
    JNE L16
    MOV R6, #1
    JMP L18
L16:
    ADD R4, R4, #1
    ADD R5, R5, #1
    MOV R0, R4
    CALL byte
    MOV R6, R0
    MOV R0, R5
    CALL byte
    JMP L15
L17:
    MOV R6, #0
L18:
    MOV R0, R6
    POP R6
    POP R5
    POP R4
    RET
after:
    CMP R0, #0
    JEQ L19
    ADD R0, R0, #44
    CALL seek
    JMP L20
L19:
    MOV R0, #0
L20:
    RET
scroll_to:
    PUSH R4
    MOV R4, R0
    ADD R0, R4, #20
    CALL word
L21:
    AND R12, R0, #8
    JEQ L22
    ADD R0, R4, #24
    CALL word
    MOV R1, R0
    ADD R1, R1, #0x8000000
    MOV R0, #0x20000200
    CALL set_word
    MOV R0, #0x20000060
    MOV R1, #1
    CALL set_word
    ADD R0, R4, #20
    CALL word
    JMP L21
L22:
    ADD R0, R4, #20
    CALL word
L23:
    AND R12, R0, #16
    JEQ L24
    ADD R0, R4, #24
    CALL word
    MOV R1, R0
    ADD R1, R1, #0x10000000
    MOV R0, #0x20000200
    CALL set_word
    MOV R0, #0x20000060
    MOV R1, #1
    CALL set_word
    ADD R0, R4, #20
    CALL word
    JMP L23
L24:
    POP R4
    RET
press:
    PUSH R4
    MOV R4, R0
    ADD R1, R4, #0x1000000
    MOV R0, #0x20000200
    CALL set_word
    MOV R0, #0x20000200
    MOV R1, R4
    CALL set_word
    POP R4
    RET
set_word:
    RAM_STORE R1, R0
    RET
byte:
    LOAD8U R0, R0
    RET
.data
    .byte 98, 117, 116, 116, 111, 110, 0
