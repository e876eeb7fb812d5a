.argument "Subtotal ($)"
.argument "items"
.argument "express"
.result "shipping"
    CALL _call_with_words
    HALT
typed:
    CALL _call_typed
    HALT
_call_with_words:
    MOV R12, R1
    SRA R1, R0, #31
    SRA R3, R12, #31
    SRA R14, R2, #31
    OR R2, R2, R14
    SLTU R2, #0, R2
    PUSH R2
    MOV R2, R12
    CALL _tc_rule
    SUB SP, SP, #4
    RET
_call_typed:
    ADD SP, SP, #24
    PUSH R4
    PUSH R5
    PUSH R6
    PUSH R7
    RAM_STORE R0, SP, #-40
    LOAD_IMM R0, #0
    RAM_STORE R0, SP, #-36
    RAM_STORE R1, SP, #-32
    RAM_STORE R2, SP, #-28
    RAM_STORE R0, SP, #-24
    RAM_STORE R3, SP, #-20
    ADD R0, SP, #-40
    CALL _int_read.0
    MOV R4, R0
    MOV R5, R1
    ADD R0, SP, #-40
    CALL _int_read.0
    MOV R6, R0
    MOV R7, R1
    ADD R0, SP, #-40
    CALL _bool_read.0
    PUSH R0
    MOV R0, R4
    MOV R1, R5
    MOV R2, R6
    MOV R3, R7
    CALL _tc_rule
    SUB SP, SP, #4
    MOV R2, R1
    MOV R1, R0
    ADD R0, SP, #-28
    CALL _int_write.0
    RAM_LOAD R0, SP, #-24
    POP R7
    POP R6
    POP R5
    POP R4
    SUB SP, SP, #24
    RET
_tc_rule:
    PUSH R4
    RAM_LOAD R4, SP, #-12
    CMP R1, #0
    JLT .L0.13
    JNE .L0.14
    CMP R0, #10000
    JLTU .L0.13
.L0.14:
    LOAD_IMM R0, #0
    LOAD_IMM R1, #0
    POP R4
    RET
.L0.13:
    MOV R0, R2
    MOV R1, R3
    LOAD_IMM R2, #150
    LOAD_IMM R3, #0
    CALL _int_multiply.0
    MOV R2, R0
    MOV R3, R1
    LOAD_IMM R0, #499
    LOAD_IMM R1, #0
    CALL _int_add.0
    CMP R4, #0
    JEQ .L0.15
    LOAD_IMM R2, #2
    LOAD_IMM R3, #0
    CALL _int_multiply.0
    POP R4
    RET
.L0.15:
    POP R4
    RET
_int_read.0:
    RAM_LOAD R1, R0
    RAM_LOAD R3, R0, #4
    SHL R2, R3, #2
    ADD R1, R1, R2
    RAM_LOAD R2, R1
    RAM_LOAD R1, R1, #4
    ADD R3, R3, #2
    RAM_STORE R3, R0, #4
    MOV R0, R2
    RET
_bool_read.0:
    RAM_LOAD R1, R0
    RAM_LOAD R2, R0, #4
    ADD R3, R2, #1
    RAM_STORE R3, R0, #4
    SHL R0, R2, #2
    RAM_LOAD R0, R1, R0
    SLTU R0, #0, R0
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
_int_multiply.0:
    PUSH R4
    PUSH R5
    PUSH R6
    PUSH R7
    PUSH R8
    PUSH R9
    MOV R4, R0
    MOV R6, R1
    MOV R5, R2
    MOV R7, R3
    SRA R0, R4, #31
    XOR R1, R4, R4
    XOR R0, R6, R0
    OR R0, R1, R0
    JNE .L0.7
    SRA R0, R5, #31
    XOR R1, R5, R5
    XOR R0, R7, R0
    OR R0, R1, R0
    JNE .L0.7
    MULHU R0, R4, R5
    MUL R1, R4, R7
    ADD R0, R0, R1
    MUL R1, R6, R5
    ADD R1, R0, R1
    MUL R0, R4, R5
    JMP .L0.8
.L0.7:
    OR R0, R4, R6
    JEQ .L0.9
    MOV R0, R5
    MOV R1, R7
    CALL _int_abs.0
    MOV R8, R0
    MOV R9, R1
    MOV R0, R4
    MOV R1, R6
    CALL _int_abs.0
    MOV R2, R0
    MOV R3, R1
    LOAD_IMM R0, #-1
    LOAD_IMM R1, #0x7fffffff
    CALL ___divide
    CMP R1, R9
    JLT .L0.10
    JNE .L0.9
    CMP R0, R8
    JLTU .L0.10
.L0.9:
    MULHU R0, R4, R5
    MUL R1, R4, R7
    ADD R0, R0, R1
    MUL R1, R6, R5
    ADD R1, R0, R1
    MUL R0, R4, R5
    JMP .L0.11
.L0.10:
    LOAD_IMM R0, #0
    LOAD_IMM R1, #-0x80000000
.L0.11:
    CALL _fitting.0
.L0.8:
    POP R9
    POP R8
    POP R7
    POP R6
    POP R5
    POP R4
    RET
_int_add.0:
    ADD R12, R0, R2
    SLTU R14, R12, R2
    ADD R15, R1, R3
    ADD R14, R15, R14
    XOR R0, R0, R12
    XOR R1, R1, R14
    XOR R2, R2, R12
    XOR R3, R3, R14
    AND R0, R0, R2
    AND R1, R1, R3
    CMP R1, #0
    JLT .L0.2
    JNE .L0.3
    CMP R0, #0
    JGEU .L0.3
.L0.2:
    LOAD_IMM R0, #0
    LOAD_IMM R1, #-0x80000000
    JMP .L0.4
.L0.3:
    MOV R0, R12
    MOV R1, R14
.L0.4:
    CALL _fitting.0
    RET
_word_write.0:
    RAM_LOAD R2, R0, #4
    RAM_LOAD R3, R0, #8
    CMP R2, R3
    JGE .L0.12
    RAM_LOAD R3, R0
    SHL R2, R2, #2
    RAM_STORE R1, R3, R2
.L0.12:
    RAM_LOAD R1, R0, #4
    ADD R1, R1, #1
    RAM_STORE R1, R0, #4
    RET
_int_abs.0:
    CMP R1, #0
    JLT .L0.5
    JNE .L0.6
    CMP R0, #0
    JGEU .L0.6
.L0.5:
    SUB R2, #0, R0
    SLTU R0, #0, R0
    SUB R1, #0, R1
    SUB R1, R1, R0
    MOV R0, R2
.L0.6:
    RET
___divide:
    PUSH R4
    PUSH R5
    MOV R4, R1
    MOV R5, R3
    CMP R4, #0
    JGE .Lruntime.19
    SUB R3, #0, R0
    SLTU R0, #0, R0
    SUB R1, #0, R4
    SUB R1, R1, R0
    MOV R0, R3
    JMP .Lruntime.20
.Lruntime.19:
    MOV R1, R4
.Lruntime.20:
    CMP R5, #0
    JGE .Lruntime.21
    SUB R12, #0, R2
    SLTU R2, #0, R2
    SUB R3, #0, R5
    SUB R3, R3, R2
    MOV R2, R12
    JMP .Lruntime.22
.Lruntime.21:
    MOV R3, R5
.Lruntime.22:
    CALL ___divide_unsigned
    MOV R2, R0
    XOR R0, R4, R5
    CMP R0, #0
    JGE .Lruntime.23
    SUB R0, #0, R2
    SLTU R2, #0, R2
    SUB R1, #0, R1
    SUB R1, R1, R2
    JMP .Lruntime.24
.Lruntime.23:
    MOV R0, R2
.Lruntime.24:
    POP R5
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
    LOAD_IMM R0, #0x40000
    CALL _fail
.L0.1:
    MOV R0, R4
    MOV R1, R5
    POP R5
    POP R4
    RET
___divide_unsigned:
    PUSH R4
    PUSH R5
    PUSH R6
    PUSH R7
    PUSH R8
    PUSH R9
    PUSH R10
    MOV R5, R0
    MOV R6, R1
    MOV R7, R2
    MOV R4, R3
    MOV R2, R7
    CMP R4, #0
    JNE .Lruntime.12
    REMU R0, R6, R2
    DIVU R4, R6, R2
    CMP R0, #0
    JEQ .Lruntime.13
    MOV R1, R5
    CALL _divide_by_word.runtime
    JMP .Lruntime.14
.Lruntime.13:
    DIVU R0, R5, R2
.Lruntime.14:
    MOV R1, R4
    JMP .Lruntime.15
.Lruntime.12:
    MOV R0, R4
    CALL _leading_zeros.runtime
    MOV R8, R0
    SHR R9, R6, #1
    SHL R0, R6, #31
    SHR R1, R5, #1
    OR R10, R0, R1
    MOV R0, R7
    MOV R1, R4
    MOV R2, R8
    CALL ___shift_left
    MOV R2, R1
    MOV R0, R9
    MOV R1, R10
    CALL _divide_by_word.runtime
    SUB R1, #31, R8
    SHR R0, R0, R1
    JEQ .Lruntime.16
    SUB R0, R0, #1
.Lruntime.16:
    LOAD_IMM R1, #0
    MULHU R2, R0, R7
    MUL R3, R0, R4
    ADD R2, R2, R3
    MUL R3, R0, R7
    SUB R12, R5, R3
    SLTU R3, R5, R3
    SUB R2, R6, R2
    SUB R2, R2, R3
    CMP R2, R4
    JLTU .Lruntime.17
    JNE .Lruntime.18
    CMP R12, R7
    JLTU .Lruntime.17
.Lruntime.18:
    LOAD_IMM R1, #1
.Lruntime.17:
    ADD R0, R0, R1
    LOAD_IMM R1, #0
.Lruntime.15:
    POP R10
    POP R9
    POP R8
    POP R7
    POP R6
    POP R5
    POP R4
    RET
_fail:
    RAM_LOAD R1, #0
_divide_by_word.runtime:
    PUSH R4
    PUSH R5
    PUSH R6
    MOV R6, R0
    MOV R4, R1
    MOV R5, R2
    MOV R0, R5
    CALL _leading_zeros.runtime
    SHL R1, R6, R0
    SHR R2, R4, #1
    SUB R3, #31, R0
    SHR R2, R2, R3
    OR R6, R1, R2
    SHL R4, R4, R0
    SHL R5, R5, R0
    SHR R1, R4, #16
    MOV R0, R6
    MOV R2, R5
    CALL _quotient_digit.runtime
    SHL R1, R6, #16
    SHR R2, R4, #16
    OR R1, R1, R2
    MUL R2, R0, R5
    SUB R2, R1, R2
    SHL R6, R0, #16
    AND R1, R4, #65535
    MOV R0, R2
    MOV R2, R5
    CALL _quotient_digit.runtime
    OR R0, R6, R0
    POP R6
    POP R5
    POP R4
    RET
_leading_zeros.runtime:
    LOAD_IMM R2, #0
    LOAD_IMM R1, #16
    JMP .Lruntime.6
.Lruntime.7:
    SUB R3, #32, R1
    SHR R3, R0, R3
    JNE .Lruntime.8
    SHL R0, R0, R1
    ADD R2, R2, R1
.Lruntime.8:
    SRA R1, R1, #1
.Lruntime.6:
    CMP R1, #0
    JNE .Lruntime.7
    MOV R0, R2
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
_quotient_digit.runtime:
    MOV R3, R0
    SHR R12, R2, #16
    DIVU R0, R3, R12
    REMU R3, R3, R12
    JMP .Lruntime.9
.Lruntime.10:
    SUB R0, R0, #1
    ADD R3, R3, R12
.Lruntime.9:
    CMP #65535, R3
    JLTU .Lruntime.11
    CMP #65535, R0
    JLTU .Lruntime.10
    AND R14, R2, #65535
    MUL R14, R0, R14
    SHL R15, R3, #16
    OR R15, R15, R1
    CMP R15, R14
    JLTU .Lruntime.10
.Lruntime.11:
    RET
.data
_string.0.1:
    .byte 97, 110, 32, 105, 110, 116, 101, 103, 101, 114, 32, 110, 101, 101, 100, 115
    .byte 32, 109, 111, 114, 101, 32, 116, 104, 97, 110, 32, 54, 52, 32, 98, 105
    .byte 116, 115, 0, 0
.types "{\"version\":1,\"schema\":{\"version\":1,\"arguments\":[{\"name\":\"Subtotal ($)\",\"kind\":\"decimal\",\"p"
.types "laces\":2},{\"name\":\"items\"},{\"name\":\"express\",\"kind\":\"boolean\"}],\"results\":[{\"name\":\"shippi"
.types "ng\",\"kind\":\"decimal\",\"places\":2}],\"bits\":null},\"tree\":{\"name\":\"shipping\",\"results\":[[\"if\","
.types "[\"at_most\",[\"constant\",\"int\",10000],\"argument0\"],[\"constant\",\"int\",0],[\"if\",\"argument2\",[\""
.types "multiply\",[\"add\",[\"constant\",\"int\",499],[\"multiply\",\"argument1\",[\"constant\",\"int\",150]]],["
.types "\"constant\",\"int\",2]],[\"add\",[\"constant\",\"int\",499],[\"multiply\",\"argument1\",[\"constant\",\"in"
.types "t\",150]]]]]],\"code\":\"4840206c8b963e91\"}}"
