.array "message"
.result "check"
.scratch 25165824
    CALL _call_with_words
    HALT
typed:
    CALL _call_typed
    HALT
_call_with_words:
    ADD SP, SP, #16
    MOV R3, R0
    MOV R2, R1
    PUSH #-1
    ADD R0, SP, #-20
    MOV R1, R3
    LOAD_IMM R3, #-1
    CALL _int_list_from_words.0
    SUB SP, SP, #4
    RAM_LOAD R0, SP, #-16
    RAM_STORE R0, SP, #-8
    RAM_LOAD R0, SP, #-12
    RAM_STORE R0, SP, #-4
    ADD R0, SP, #-8
    CALL _tc_rule
    SUB SP, SP, #16
    RET
_call_typed:
    ADD SP, SP, #48
    RAM_STORE R0, SP, #-48
    LOAD_IMM R0, #0
    RAM_STORE R0, SP, #-44
    RAM_STORE R1, SP, #-40
    RAM_STORE R2, SP, #-36
    RAM_STORE R0, SP, #-32
    RAM_STORE R3, SP, #-28
    ADD R0, SP, #-24
    ADD R1, SP, #-48
    CALL _int_list_read.0
    RAM_LOAD R0, SP, #-24
    RAM_STORE R0, SP, #-16
    RAM_LOAD R0, SP, #-20
    RAM_STORE R0, SP, #-12
    RAM_LOAD R0, SP, #-16
    RAM_STORE R0, SP, #-8
    RAM_LOAD R0, SP, #-12
    RAM_STORE R0, SP, #-4
    ADD R0, SP, #-8
    CALL _tc_rule
    MOV R2, R1
    MOV R1, R0
    ADD R0, SP, #-36
    CALL _int_write.0
    RAM_LOAD R0, SP, #-32
    SUB SP, SP, #48
    RET
_int_list_from_words.0:
    ADD SP, SP, #8
    PUSH R4
    PUSH R5
    PUSH R6
    PUSH R7
    PUSH R8
    MOV R8, R0
    MOV R5, R1
    MOV R4, R2
    RAM_LOAD R7, SP, #-36
    MOV R6, R3
    SHL R0, R4, #3
    CALL _allocate.0
    LOAD_IMM R1, #0
    JMP .L0.10
.L0.11:
    SHL R2, R1, #2
    RAM_LOAD R2, R5, R2
    SRA R3, R2, #31
    AND R2, R2, R6
    AND R3, R3, R7
    SHL R12, R1, #3
    ADD R12, R0, R12
    RAM_STORE R2, R12
    RAM_STORE R3, R12, #4
    ADD R1, R1, #1
.L0.10:
    CMP R1, R4
    JLT .L0.11
    RAM_STORE R0, SP, #-28
    RAM_STORE R4, SP, #-24
    RAM_LOAD R0, SP, #-28
    RAM_STORE R0, R8
    RAM_LOAD R0, SP, #-24
    RAM_STORE R0, R8, #4
    POP R8
    POP R7
    POP R6
    POP R5
    POP R4
    SUB SP, SP, #8
    RET
_tc_rule:
    PUSH R4
    PUSH R5
    PUSH R6
    PUSH R7
    PUSH R8
    PUSH R9
    MOV R9, R0
    LOAD_IMM R4, #215
    LOAD_IMM R6, #0
    LOAD_IMM R8, #0
    JMP .L0.12
.L0.13:
    RAM_LOAD R0, R9
    SHL R1, R8, #3
    ADD R0, R0, R1
    RAM_LOAD R1, R0
    RAM_LOAD R2, R0, #4
    MOV R0, R1
    MOV R1, R2
    XOR R0, R4, R0
    XOR R1, R6, R1
    CALL _fitting.0
    MOV R4, R0
    MOV R6, R1
    LOAD_IMM R7, #0
    LOAD_IMM R5, #0
    JMP .L0.14
.L0.15:
    AND R0, R4, #128
    LOAD_IMM R1, #0
    CALL _fitting.0
    OR R0, R0, R1
    JEQ .L0.16
    MOV R0, R4
    MOV R1, R6
    LOAD_IMM R2, #1
    LOAD_IMM R3, #0
    CALL _int_shift_left.0
    XOR R0, R0, #49
    CALL _fitting.0
    JMP .L0.17
.L0.16:
    MOV R0, R4
    MOV R1, R6
    LOAD_IMM R2, #1
    LOAD_IMM R3, #0
    CALL _int_shift_left.0
.L0.17:
    AND R0, R0, #255
    LOAD_IMM R1, #0
    CALL _fitting.0
    MOV R4, R0
    MOV R6, R1
    ADD R7, R7, #1
    SLTU R0, R7, #1
    ADD R5, R5, R0
.L0.14:
    CMP R5, #0
    JLT .L0.15
    JNE .L0.18
    CMP R7, #8
    JLTU .L0.15
.L0.18:
    ADD R8, R8, #1
.L0.12:
    ADD R0, R9, #4
    RAM_LOAD R0, R0
    CMP R8, R0
    JLT .L0.13
    MOV R0, R4
    MOV R1, R6
    POP R9
    POP R8
    POP R7
    POP R6
    POP R5
    POP R4
    RET
_int_list_read.0:
    ADD SP, SP, #8
    RAM_LOAD R2, R1
    RAM_LOAD R3, R1, #4
    SHL R3, R3, #2
    ADD R2, R2, R3
    ADD R2, R2, #4
    RAM_STORE R2, SP, #-8
    RAM_LOAD R2, R1
    RAM_LOAD R3, R1, #4
    SHL R3, R3, #2
    RAM_LOAD R2, R2, R3
    RAM_STORE R2, SP, #-4
    RAM_LOAD R2, SP, #-4
    SHL R2, R2, #1
    ADD R2, R2, #1
    RAM_LOAD R3, R1, #4
    ADD R2, R3, R2
    RAM_STORE R2, R1, #4
    RAM_LOAD R1, SP, #-8
    RAM_STORE R1, R0
    RAM_LOAD R1, SP, #-4
    RAM_STORE R1, R0, #4
    SUB SP, SP, #8
    RET
_int_write.0:
    PUSH R4
    PUSH R5
    MOV R4, R0
    MOV R5, R2
    MOV R0, R4
    CALL _word_write.0
    MOV R0, R4
    MOV R1, R5
    CALL _word_write.0
    POP R5
    POP R4
    RET
_allocate.0:
    PUSH R4
    MOV R4, R0
    ADD R0, R4, #3
    AND R4, R0, #-4
    RAM_LOAD R0, #0x1840074
    RAM_LOAD R1, #0x1840000
    SUB R0, R0, R1
    CMP R0, R4
    JGEU .L0.9
    LOAD_IMM R0, #0x1840004
    CALL _fail
.L0.9:
    RAM_LOAD R0, #0x1840000
    ADD R0, R0, R4
    RAM_STORE R0, #0x1840000
    RAM_LOAD R0, #0x1840000
    ADD R0, R0, #0x20000
    SUB R0, R0, R4
    POP R4
    RET
_fitting.0:
    PUSH R4
    PUSH R5
    MOV R4, R0
    MOV R5, R1
    XOR R0, R5, #-0x80000000
    OR R0, R4, R0
    JNE .L0.1
    LOAD_IMM R0, #0x1840024
    CALL _fail
.L0.1:
    MOV R0, R4
    MOV R1, R5
    POP R5
    POP R4
    RET
_int_shift_left.0:
    PUSH R4
    PUSH R5
    PUSH R6
    PUSH R7
    PUSH R8
    MOV R5, R0
    MOV R6, R1
    MOV R4, R2
    LOAD_IMM R0, #0
    CMP R3, #0
    JLT .L0.3
    JNE .L0.4
    CMP R4, #0
    JLTU .L0.3
.L0.4:
    CMP R3, #0
    JLT .L0.5
    JNE .L0.3
    CMP R4, #64
    JGEU .L0.3
.L0.5:
    LOAD_IMM R0, #1
.L0.3:
    SLTU R0, #0, R0
    CALL _require.0
    MOV R0, R5
    MOV R1, R6
    MOV R2, R4
    CALL ___shift_left
    MOV R7, R0
    MOV R8, R1
    MOV R0, R7
    MOV R1, R8
    MOV R2, R4
    CALL ___shift_right
    XOR R0, R0, R5
    XOR R1, R1, R6
    OR R0, R0, R1
    JNE .L0.6
    MOV R0, R7
    MOV R1, R8
    JMP .L0.7
.L0.6:
    LOAD_IMM R0, #0
    LOAD_IMM R1, #-0x80000000
.L0.7:
    CALL _fitting.0
    POP R8
    POP R7
    POP R6
    POP R5
    POP R4
    RET
_word_write.0:
    RAM_LOAD R2, R0, #4
    RAM_LOAD R3, R0, #8
    CMP R2, R3
    JGE .L0.8
    RAM_LOAD R3, R0
    SHL R2, R2, #2
    RAM_STORE R1, R3, R2
.L0.8:
    RAM_LOAD R1, R0, #4
    ADD R1, R1, #1
    RAM_STORE R1, R0, #4
    RET
_fail:
    RAM_LOAD R1, #0
_require.0:
    CMP R0, #0
    JNE .L0.2
    LOAD_IMM R0, #0x1840048
    CALL _fail
.L0.2:
    RET
___shift_left:
    AND R3, R2, #32
    JEQ .Lruntime.1
    SHL R1, R0, R2
    LOAD_IMM R0, #0
    JMP .Lruntime.2
.Lruntime.1:
    SHL R1, R1, R2
    SHR R3, R0, #1
    SUB R12, #31, R2
    SHR R3, R3, R12
    OR R1, R1, R3
    SHL R0, R0, R2
.Lruntime.2:
    RET
___shift_right:
    MOV R3, R1
    AND R1, R2, #32
    JEQ .Lruntime.5
    SRA R0, R3, R2
    SRA R1, R0, #31
    RET
.Lruntime.5:
    SRA R1, R3, R2
    SHR R0, R0, R2
    SHL R3, R3, #1
    SUB R2, #31, R2
    SHL R2, R3, R2
    OR R0, R0, R2
    RET
.data
_used.0.3:
    .byte 0, 0, 0, 0
_string.0.4:
    .byte 116, 104, 101, 32, 112, 114, 111, 103, 114, 97, 109, 32, 114, 97, 110, 32
    .byte 111, 117, 116, 32, 111, 102, 32, 109, 101, 109, 111, 114, 121, 0, 0, 0
_string.0.1:
    .byte 97, 110, 32, 105, 110, 116, 101, 103, 101, 114, 32, 110, 101, 101, 100, 115
    .byte 32, 109, 111, 114, 101, 32, 116, 104, 97, 110, 32, 54, 52, 32, 98, 105
    .byte 116, 115, 0, 0
_string.0.2:
    .byte 97, 110, 32, 111, 112, 101, 114, 97, 116, 105, 111, 110, 32, 105, 115, 32
    .byte 117, 110, 100, 101, 102, 105, 110, 101, 100, 32, 102, 111, 114, 32, 116, 104
    .byte 101, 115, 101, 32, 118, 97, 108, 117, 101, 115, 0, 0
___heap_size:
    .byte 0, 0, 128, 1
.types "{\"version\":1,\"schema\":{\"version\":1,\"arguments\":[{\"name\":\"message\",\"depth\":1,\"hexadecimal\":"
.types "true,\"bytes\":true}],\"results\":[{\"name\":\"check\",\"hexadecimal\":true}],\"bits\":null},\"tree\":{\""
.types "name\":\"checksum\",\"results\":[[\"fold\",[[\"crc\",[\"constant\",\"int\",215],[\"fold\",[[\"register\",[\""
.types "bit_xor\",\"crc\",\"byte\"],[\"bit_and\",[\"if\",[\"unequal\",[\"bit_and\",\"register\",[\"constant\",\"int\""
.types ",128]],[\"constant\",\"int\",0]],[\"bit_xor\",[\"shift_left\",\"register\",[\"constant\",\"int\",1]],[\"c"
.types "onstant\",\"int\",49]],[\"shift_left\",\"register\",[\"constant\",\"int\",1]]],[\"constant\",\"int\",255]"
.types "]]],[[\"position\",[\"range\",[\"constant\",\"int\",0],[\"constant\",\"int\",8]]]],null,\"register\"]]],"
.types "[[\"byte\",\"argument0\"]],null,\"crc\"]],\"code\":\"1a5647d1c7ff045b\"},\"reading\":{\"packets\":{\"vers"
.types "ion\":1,\"notation\":\"hex\",\"field\":{\"position\":-8,\"width\":8,\"order\":\"big\"},\"start\":0,\"stop\":-"
.types "8,\"zeroed\":false,\"unit\":8}}}"
