.stack 65536
.scratch 34603008
    CALL _drive
    HALT
_drive:
    LOAD_IMM R0, #0
    RAM_STORE R0, #0x2140000
    JMP .L0.83
.L0.84:
    LOAD_IMM R0, #0
    RAM_STORE R0, #0x2140004
    RAM_STORE R0, #0x2140008
    JMP .L0.85
.L0.86:
    LOAD_IMM R0, #0x214000c
    CALL _setjmp
    CMP R0, #0
    JEQ .L0.87
    RAM_LOAD R0, #0x2140000
    SHL R0, R0, #2
    RAM_LOAD R0, #0x2140034, R0
    CMP R0, #0
    JEQ .L0.88
    RAM_LOAD R0, #0x2140004
    ADD R1, R0, #1
    RAM_STORE R1, #0x2140004
    CMP R0, #20
    JNE .L0.89
    RAM_LOAD R0, #0x2140000
    ADD R0, R0, #1
    RAM_STORE R0, #0x20000068
.L0.89:
    LOAD_IMM R0, #0
    RAM_STORE R0, #0x20000200
    LOAD_IMM R0, #1
    RAM_STORE R0, #0x20000060
.L0.87:
    RAM_LOAD R0, #0x2140000
    RAM_STORE R0, #0x40040000
    RAM_LOAD R0, #0x2140008
    RAM_STORE R0, #0x40040008
    LOAD_IMM R0, #0x40040000
    LOAD_IMM R1, #0
    LOAD_IMM R2, #0x214003c
    LOAD_IMM R3, #4096
    CALL _call_typed
    CMP R0, #4096
    JGT .L0.88
    RAM_LOAD R1, #0x214003c
    CMP R1, #0
    JLT .L0.88
    RAM_LOAD R0, #0x2140000
    SHL R0, R0, #2
    RAM_LOAD R0, #0x214403c, R0
    RAM_LOAD R2, #0x2140044
    LOAD_IMM R3, #0x2140050
    CALL _make.0
    RAM_LOAD R0, #0x2140008
    ADD R0, R0, #1
    RAM_STORE R0, #0x2140008
.L0.85:
    RAM_LOAD R0, #0x2140008
    RAM_LOAD R1, #0x2140000
    SHL R1, R1, #2
    RAM_LOAD R1, #0x2144044, R1
    CMP R0, R1
    JLT .L0.86
.L0.88:
    RAM_LOAD R0, #0x2140000
    ADD R0, R0, #1
    RAM_STORE R0, #0x2140000
.L0.83:
    RAM_LOAD R0, #0x2140000
    CMP R0, #1
    JLT .L0.84
    LOAD_IMM R0, #0
    RET
_setjmp:
    POP R1
    RAM_STORE R4, R0, #0
    RAM_STORE R5, R0, #4
    RAM_STORE R6, R0, #8
    RAM_STORE R7, R0, #12
    RAM_STORE R8, R0, #16
    RAM_STORE R9, R0, #20
    RAM_STORE R10, R0, #24
    RAM_STORE R11, R0, #28
    RAM_STORE SP, R0, #32
    RAM_STORE R1, R0, #36
    LOAD_IMM R0, #0
    JMP R1
_call_typed:
    ADD SP, SP, #400
    PUSH R4
    PUSH R5
    PUSH R6
    PUSH R7
    PUSH R8
    RAM_STORE R0, SP, #-420
    LOAD_IMM R0, #0
    RAM_STORE R0, SP, #-416
    RAM_STORE R1, SP, #-412
    RAM_STORE R2, SP, #-408
    RAM_STORE R0, SP, #-404
    RAM_STORE R3, SP, #-400
    ADD R0, SP, #-420
    CALL _int_read.0
    MOV R4, R0
    MOV R5, R1
    ADD R0, SP, #-420
    CALL _int_read.0
    MOV R6, R0
    MOV R7, R1
    ADD R0, SP, #-420
    CALL _text_read.0
    MOV R8, R0
    ADD R0, SP, #-396
    ADD R1, SP, #-420
    CALL _text_list_read.0
    RAM_LOAD R0, SP, #-396
    RAM_STORE R0, SP, #-388
    RAM_LOAD R0, SP, #-392
    RAM_STORE R0, SP, #-384
    ADD R0, SP, #-380
    ADD R1, SP, #-420
    CALL _text_list_read.0
    RAM_LOAD R0, SP, #-380
    RAM_STORE R0, SP, #-372
    RAM_LOAD R0, SP, #-376
    RAM_STORE R0, SP, #-368
    ADD R0, SP, #-364
    ADD R1, SP, #-420
    CALL _text_list_read.0
    RAM_LOAD R0, SP, #-364
    RAM_STORE R0, SP, #-356
    RAM_LOAD R0, SP, #-360
    RAM_STORE R0, SP, #-352
    ADD R0, SP, #-348
    ADD R1, SP, #-420
    CALL _text_list_read.0
    RAM_LOAD R0, SP, #-348
    RAM_STORE R0, SP, #-340
    RAM_LOAD R0, SP, #-344
    RAM_STORE R0, SP, #-336
    ADD R0, SP, #-332
    ADD R1, SP, #-420
    CALL _text_list_read.0
    RAM_LOAD R0, SP, #-332
    RAM_STORE R0, SP, #-324
    RAM_LOAD R0, SP, #-328
    RAM_STORE R0, SP, #-320
    ADD R0, SP, #-316
    ADD R1, SP, #-420
    CALL _text_list_read.0
    RAM_LOAD R0, SP, #-316
    RAM_STORE R0, SP, #-308
    RAM_LOAD R0, SP, #-312
    RAM_STORE R0, SP, #-304
    ADD R0, SP, #-300
    ADD R1, SP, #-420
    CALL _text_list_read.0
    RAM_LOAD R0, SP, #-300
    RAM_STORE R0, SP, #-292
    RAM_LOAD R0, SP, #-296
    RAM_STORE R0, SP, #-288
    ADD R0, SP, #-284
    ADD R1, SP, #-420
    CALL _text_list_read.0
    RAM_LOAD R0, SP, #-284
    RAM_STORE R0, SP, #-276
    RAM_LOAD R0, SP, #-280
    RAM_STORE R0, SP, #-272
    ADD R0, SP, #-268
    ADD R1, SP, #-420
    CALL _text_list_read.0
    RAM_LOAD R0, SP, #-268
    RAM_STORE R0, SP, #-260
    RAM_LOAD R0, SP, #-264
    RAM_STORE R0, SP, #-256
    ADD R0, SP, #-252
    ADD R1, SP, #-420
    CALL _text_list_read.0
    RAM_LOAD R0, SP, #-252
    RAM_STORE R0, SP, #-244
    RAM_LOAD R0, SP, #-248
    RAM_STORE R0, SP, #-240
    ADD R0, SP, #-236
    ADD R1, SP, #-420
    CALL _int_list_read.0
    RAM_LOAD R0, SP, #-236
    RAM_STORE R0, SP, #-228
    RAM_LOAD R0, SP, #-232
    RAM_STORE R0, SP, #-224
    ADD R0, SP, #-220
    ADD R1, SP, #-420
    CALL _int_list_read.0
    RAM_LOAD R0, SP, #-220
    RAM_STORE R0, SP, #-212
    RAM_LOAD R0, SP, #-216
    RAM_STORE R0, SP, #-208
    ADD R0, SP, #-204
    ADD R1, SP, #-420
    CALL _int_list_read.0
    RAM_LOAD R0, SP, #-204
    RAM_STORE R0, SP, #-196
    RAM_LOAD R0, SP, #-200
    RAM_STORE R0, SP, #-192
    ADD R0, SP, #-188
    ADD R1, SP, #-420
    CALL _int_list_read.0
    RAM_LOAD R0, SP, #-188
    RAM_STORE R0, SP, #-180
    RAM_LOAD R0, SP, #-184
    RAM_STORE R0, SP, #-176
    RAM_LOAD R0, SP, #-388
    RAM_STORE R0, SP, #-152
    RAM_LOAD R0, SP, #-384
    RAM_STORE R0, SP, #-148
    RAM_LOAD R0, SP, #-372
    RAM_STORE R0, SP, #-144
    RAM_LOAD R0, SP, #-368
    RAM_STORE R0, SP, #-140
    RAM_LOAD R0, SP, #-356
    RAM_STORE R0, SP, #-136
    RAM_LOAD R0, SP, #-352
    RAM_STORE R0, SP, #-132
    RAM_LOAD R0, SP, #-340
    RAM_STORE R0, SP, #-128
    RAM_LOAD R0, SP, #-336
    RAM_STORE R0, SP, #-124
    RAM_LOAD R0, SP, #-324
    RAM_STORE R0, SP, #-120
    RAM_LOAD R0, SP, #-320
    RAM_STORE R0, SP, #-116
    RAM_LOAD R0, SP, #-308
    RAM_STORE R0, SP, #-112
    RAM_LOAD R0, SP, #-304
    RAM_STORE R0, SP, #-108
    RAM_LOAD R0, SP, #-292
    RAM_STORE R0, SP, #-104
    RAM_LOAD R0, SP, #-288
    RAM_STORE R0, SP, #-100
    RAM_LOAD R0, SP, #-276
    RAM_STORE R0, SP, #-96
    RAM_LOAD R0, SP, #-272
    RAM_STORE R0, SP, #-92
    RAM_LOAD R0, SP, #-260
    RAM_STORE R0, SP, #-88
    RAM_LOAD R0, SP, #-256
    RAM_STORE R0, SP, #-84
    RAM_LOAD R0, SP, #-244
    RAM_STORE R0, SP, #-80
    RAM_LOAD R0, SP, #-240
    RAM_STORE R0, SP, #-76
    RAM_LOAD R0, SP, #-228
    RAM_STORE R0, SP, #-72
    RAM_LOAD R0, SP, #-224
    RAM_STORE R0, SP, #-68
    RAM_LOAD R0, SP, #-212
    RAM_STORE R0, SP, #-64
    RAM_LOAD R0, SP, #-208
    RAM_STORE R0, SP, #-60
    RAM_LOAD R0, SP, #-196
    RAM_STORE R0, SP, #-56
    RAM_LOAD R0, SP, #-192
    RAM_STORE R0, SP, #-52
    RAM_LOAD R0, SP, #-180
    RAM_STORE R0, SP, #-48
    RAM_LOAD R0, SP, #-176
    RAM_STORE R0, SP, #-44
    ADD R0, SP, #-48
    PUSH R0
    ADD R0, SP, #-60
    PUSH R0
    ADD R0, SP, #-72
    PUSH R0
    ADD R0, SP, #-84
    PUSH R0
    ADD R0, SP, #-96
    PUSH R0
    ADD R0, SP, #-108
    PUSH R0
    ADD R0, SP, #-120
    PUSH R0
    ADD R0, SP, #-132
    PUSH R0
    ADD R0, SP, #-144
    PUSH R0
    ADD R0, SP, #-156
    PUSH R0
    ADD R0, SP, #-168
    PUSH R0
    ADD R0, SP, #-180
    PUSH R0
    ADD R0, SP, #-192
    PUSH R0
    ADD R0, SP, #-204
    PUSH R0
    PUSH R8
    PUSH R7
    ADD R0, SP, #-236
    MOV R1, R4
    MOV R2, R5
    MOV R3, R6
    CALL _tc_steps
    SUB SP, SP, #64
    ADD R0, SP, #-40
    ADD R1, SP, #-172
    LOAD_IMM R2, #20
    CALL ___copy
    RAM_LOAD R1, SP, #-40
    RAM_LOAD R2, SP, #-36
    ADD R0, SP, #-408
    CALL _int_write.0
    RAM_LOAD R1, SP, #-32
    RAM_LOAD R2, SP, #-28
    ADD R0, SP, #-408
    CALL _int_write.0
    RAM_LOAD R1, SP, #-24
    ADD R0, SP, #-408
    CALL _text_write.0
    RAM_LOAD R0, SP, #-404
    POP R8
    POP R7
    POP R6
    POP R5
    POP R4
    SUB SP, SP, #400
    RET
_make.0:
    PUSH R4
    PUSH R5
    PUSH R6
    PUSH R7
    MOV R6, R0
    MOV R4, R2
    MOV R7, R3
    MUL R0, R1, #44
    RAM_LOAD R0, R0, #0x40004014
    SRA R0, R0, #9
    CALL _reach.0
    MOV R5, R0
    CMP R6, #3
    JNE .L0.64
    RAM_STORE R5, #0x20000200
    JMP .L0.65
.L0.64:
    CMP R6, #9
    JNE .L0.66
    MOV R0, R4
    CALL _abs
    JMP .L0.67
.L0.68:
    CMP R4, #0
    JGE .L0.69
    LOAD_IMM R1, #0x8000000
    JMP .L0.70
.L0.69:
    LOAD_IMM R1, #0x10000000
.L0.70:
    OR R1, R5, R1
    RAM_STORE R1, #0x20000200
    SUB R0, R0, #1
.L0.67:
    CMP R0, #0
    JNE .L0.68
    JMP .L0.65
.L0.66:
    CMP R6, #1
    JNE .L0.71
    LOAD_IMM R1, #0x20000000
    JMP .L0.72
.L0.71:
    CMP R6, #2
    JNE .L0.73
    LOAD_IMM R1, #0x40000000
    JMP .L0.72
.L0.73:
    LOAD_IMM R1, #0
.L0.72:
    MOV R0, R5
    CALL _press.0
.L0.65:
    CMP R6, #5
    JNE .L0.74
    LOAD_IMM R0, #1
    RAM_STORE R0, #0x20000100
    LOAD8 R0, R7
    CMP R0, #0
    JEQ .L0.75
    MOV R0, R7
    JMP .L0.76
.L0.75:
    LOAD_IMM R0, #0x214404c
.L0.76:
    CALL _type_text.0
.L0.74:
    CMP R6, #4
    JNE .L0.77
    LOAD_IMM R0, #10
    RAM_STORE R0, #0x20000100
.L0.77:
    CMP R6, #8
    JNE .L0.78
    MOV R0, R4
    CALL _abs
    JMP .L0.79
.L0.80:
    CMP R4, #0
    JGE .L0.81
    LOAD_IMM R1, #18
    JMP .L0.82
.L0.81:
    LOAD_IMM R1, #17
.L0.82:
    RAM_STORE R1, #0x20000100
    SUB R0, R0, #1
.L0.79:
    CMP R0, #0
    JNE .L0.80
.L0.78:
    LOAD_IMM R0, #1
    RAM_STORE R0, #0x20000060
    POP R7
    POP R6
    POP R5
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
_text_read.0:
    RAM_LOAD R2, R0
    RAM_LOAD R3, R0, #4
    SHL R12, R3, #2
    ADD R1, R2, R12
    ADD R1, R1, #4
    RAM_LOAD R2, R2, R12
    DIV R2, R2, #4
    ADD R2, R2, #2
    ADD R2, R3, R2
    RAM_STORE R2, R0, #4
    MOV R0, R1
    RET
_text_list_read.0:
    ADD SP, SP, #8
    PUSH R4
    PUSH R5
    PUSH R6
    MOV R6, R0
    MOV R5, R1
    LOAD_IMM R0, #0
    RAM_STORE R0, SP, #-20
    RAM_STORE R0, SP, #-16
    RAM_STORE R0, SP, #-20
    RAM_LOAD R0, R5
    RAM_LOAD R1, R5, #4
    ADD R2, R1, #1
    RAM_STORE R2, R5, #4
    SHL R1, R1, #2
    RAM_LOAD R4, R0, R1
    JMP .L0.22
.L0.23:
    MOV R0, R5
    CALL _text_read.0
    MOV R1, R0
    ADD R0, SP, #-20
    CALL _text_list_append.0
    SUB R4, R4, #1
.L0.22:
    CMP R4, #0
    JGT .L0.23
    RAM_LOAD R0, SP, #-20
    RAM_STORE R0, R6
    RAM_LOAD R0, SP, #-16
    RAM_STORE R0, R6, #4
    POP R6
    POP R5
    POP R4
    SUB SP, SP, #8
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
_tc_steps:
    ADD SP, SP, #76
    PUSH R4
    PUSH R5
    PUSH R6
    PUSH R7
    PUSH R8
    PUSH R9
    PUSH R10
    PUSH R11
    MOV R4, R0
    RAM_LOAD R9, SP, #-124
    RAM_LOAD R10, SP, #-128
    RAM_LOAD R11, SP, #-132
    RAM_LOAD R14, SP, #-144
    RAM_STORE R14, SP, #-40
    RAM_LOAD R14, SP, #-164
    RAM_STORE R14, SP, #-36
    OR R0, R1, R2
    JNE .L0.26
    LOAD_IMM R0, #0
    RAM_STORE R0, SP, #-108
    RAM_STORE R0, SP, #-104
    RAM_STORE R0, SP, #-108
    LOAD_IMM R6, #0
    JMP .L0.27
.L0.28:
    RAM_LOAD R14, SP, #-36
    RAM_LOAD R0, R14
    SHL R1, R6, #3
    ADD R0, R0, R1
    RAM_LOAD R1, R0
    RAM_LOAD R0, R0, #4
    MOV R7, R1
    MOV R8, R0
    RAM_LOAD R0, R11
    RAM_STORE R0, SP, #-100
    RAM_LOAD R0, R11, #4
    RAM_STORE R0, SP, #-96
    ADD R0, SP, #-100
    MOV R1, R7
    MOV R2, R8
    CALL _text_list_item.0
    LOAD_IMM R1, #0x2144050
    CALL _strcmp
    CMP R0, #0
    JNE .L0.29
    RAM_LOAD R14, SP, #-40
    RAM_LOAD R0, R14
    RAM_STORE R0, SP, #-92
    RAM_LOAD R14, SP, #-40
    RAM_LOAD R0, R14, #4
    RAM_STORE R0, SP, #-88
    ADD R0, SP, #-92
    MOV R1, R7
    MOV R2, R8
    CALL _text_list_item.0
    MOV R5, R0
    RAM_LOAD R0, R10
    RAM_STORE R0, SP, #-84
    RAM_LOAD R0, R10, #4
    RAM_STORE R0, SP, #-80
    RAM_LOAD R0, R9
    RAM_STORE R0, SP, #-76
    RAM_LOAD R0, R9, #4
    RAM_STORE R0, SP, #-72
    ADD R0, SP, #-76
    LOAD_IMM R1, #0x2144058
    CALL _text_list_index.0
    MOV R2, R0
    MOV R3, R1
    ADD R0, SP, #-84
    MOV R1, R2
    MOV R2, R3
    CALL _text_list_item.0
    MOV R1, R0
    MOV R0, R5
    CALL _strcmp
    CMP R0, #0
    JNE .L0.29
    ADD R0, SP, #-108
    MOV R1, R7
    MOV R2, R8
    CALL _int_list_append.0
.L0.29:
    ADD R6, R6, #1
.L0.27:
    RAM_LOAD R14, SP, #-36
    ADD R0, R14, #4
    RAM_LOAD R0, R0
    CMP R6, R0
    JLT .L0.28
    RAM_LOAD R0, SP, #-108
    RAM_STORE R0, SP, #-68
    RAM_LOAD R0, SP, #-104
    RAM_STORE R0, SP, #-64
    ADD R0, SP, #-68
    LOAD_IMM R1, #0
    LOAD_IMM R2, #0
    CALL _int_list_item.0
    JMP .L0.30
.L0.26:
    LOAD_IMM R0, #-1
    LOAD_IMM R1, #-1
.L0.30:
    RAM_STORE R0, SP, #-60
    RAM_STORE R1, SP, #-56
    LOAD_IMM R0, #0
    RAM_STORE R0, SP, #-52
    RAM_STORE R0, SP, #-48
    LOAD_IMM R0, #0x2144060
    RAM_STORE R0, SP, #-44
    MOV R0, R4
    ADD R1, SP, #-60
    LOAD_IMM R2, #20
    CALL ___copy
    POP R11
    POP R10
    POP R9
    POP R8
    POP R7
    POP R6
    POP R5
    POP R4
    SUB SP, SP, #76
    RET
___copy:
    CALL _memcpy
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
_text_write.0:
    PUSH R4
    PUSH R5
    PUSH R6
    PUSH R7
    MOV R4, R0
    MOV R6, R1
    MOV R0, R6
    CALL _strlen
    MOV R5, R0
    DIV R0, R5, #4
    ADD R7, R0, #1
    MOV R0, R4
    MOV R1, R5
    CALL _word_write.0
    RAM_LOAD R0, R4, #4
    ADD R1, R0, R7
    RAM_LOAD R2, R4, #8
    CMP R1, R2
    JGT .L0.25
    RAM_LOAD R1, R4
    SHL R0, R0, #2
    ADD R0, R1, R0
    ADD R2, R5, #1
    MOV R1, R6
    CALL _memcpy
.L0.25:
    RAM_LOAD R0, R4, #4
    ADD R0, R0, R7
    RAM_STORE R0, R4, #4
    POP R7
    POP R6
    POP R5
    POP R4
    RET
_reach.0:
    PUSH R4
    PUSH R5
    MOV R5, R0
    MOV R0, R5
    CALL _row_of.0
    MOV R4, R0
    RAM_LOAD R0, R4, #20
    AND R0, R0, #256
    JEQ .L0.47
    RAM_LOAD R0, R4
    LOAD_IMM R1, #0x2144064
    CALL _strcmp
    CMP R0, #0
    JNE .L0.47
    JMP .L0.48
.L0.49:
    SUB R4, R4, #44
.L0.48:
    CMP #0x40004000, R4
    JGEU .L0.50
    RAM_LOAD R0, R4
    LOAD_IMM R1, #0x214406c
    CALL _strcmp
    CMP R0, #0
    JNE .L0.49
.L0.50:
    RAM_LOAD R0, R4
    LOAD_IMM R1, #0x2144074
    CALL _strcmp
    CMP R0, #0
    JEQ .L0.51
    LOAD_IMM R0, #0x214407c
    CALL _fail
.L0.51:
    RAM_LOAD R0, R4, #20
    SRA R0, R0, #9
    CALL _reach.0
    LOAD_IMM R1, #0
    CALL _press.0
    LOAD_IMM R0, #1
    RAM_STORE R0, #0x20000060
    JMP .L0.47
.L0.52:
    RAM_LOAD R0, R4, #32
    RAM_LOAD R1, R4, #40
    ADD R0, R0, R1
    DIV R0, R0, #2
    RAM_LOAD R1, R4, #24
    SRA R1, R1, #12
    SUB R0, R0, R1
    CALL _abs
    DIV R0, R0, #60
.L0.53:
    RAM_LOAD R1, R4, #24
    RAM_LOAD R2, R4, #20
    AND R2, R2, #8
    JEQ .L0.54
    LOAD_IMM R2, #0x8000000
    JMP .L0.55
.L0.54:
    LOAD_IMM R2, #0x10000000
.L0.55:
    OR R1, R1, R2
    RAM_STORE R1, #0x20000200
    SUB R1, R0, #1
    MOV R0, R1
    CMP R1, #0
    JGT .L0.53
    LOAD_IMM R0, #1
    RAM_STORE R0, #0x20000060
.L0.47:
    MOV R0, R5
    CALL _row_of.0
    MOV R4, R0
    RAM_LOAD R0, R0, #20
    AND R0, R0, #24
    JNE .L0.52
    RAM_LOAD R0, R4, #24
    POP R5
    POP R4
    RET
_abs:
    CMP R0, #0
    JGE .Lnumbers.25
    SUB R0, #0, R0
.Lnumbers.25:
    RET
_press.0:
    OR R2, R0, #0x1000000
    OR R2, R2, R1
    RAM_STORE R2, #0x20000200
    OR R0, R0, R1
    RAM_STORE R0, #0x20000200
    RET
_type_text.0:
    JMP .L0.39
.L0.40:
    LOAD8U R1, R0
    ADD R0, R0, #1
    LOAD_IMM R2, #64
    JMP .L0.41
.L0.42:
    SHL R1, R1, #6
    LOAD8U R3, R0
    ADD R0, R0, #1
    AND R3, R3, #63
    OR R1, R1, R3
    SHL R2, R2, #5
.L0.41:
    LOAD8U R3, R0
    SRA R3, R3, #6
    CMP R3, #2
    JEQ .L0.42
    CMP R2, #64
    JLE .L0.43
    SUB R2, R2, #1
    AND R1, R1, R2
.L0.43:
    RAM_STORE R1, #0x20000100
.L0.39:
    LOAD8U R1, R0
    CMP R1, #0
    JNE .L0.40
    RET
_text_list_append.0:
    PUSH R4
    PUSH R5
    MOV R4, R0
    MOV R5, R1
    RAM_LOAD R0, R4
    RAM_LOAD R1, R4, #4
    SUB R2, R1, #1
    AND R2, R1, R2
    JNE .L0.17
    CMP R1, #0
    JEQ .L0.18
    SHL R0, R1, #1
    JMP .L0.19
.L0.18:
    LOAD_IMM R0, #1
.L0.19:
    SHL R0, R0, #2
    CALL _allocate.0
    LOAD_IMM R1, #0
    JMP .L0.20
.L0.21:
    RAM_LOAD R2, R4
    SHL R3, R1, #2
    RAM_LOAD R2, R2, R3
    RAM_STORE R2, R0, R3
    ADD R1, R1, #1
.L0.20:
    RAM_LOAD R2, R4, #4
    CMP R1, R2
    JLT .L0.21
.L0.17:
    RAM_LOAD R1, R4, #4
    ADD R2, R1, #1
    RAM_STORE R2, R4, #4
    SHL R1, R1, #2
    RAM_STORE R5, R0, R1
    RAM_STORE R0, R4
    POP R5
    POP R4
    RET
_text_list_item.0:
    PUSH R4
    RAM_LOAD R4, R0
    ADD R0, R0, #4
    RAM_LOAD R3, R0
    MOV R0, R1
    MOV R1, R2
    MOV R2, R3
    CALL _position.0
    SHL R0, R0, #2
    RAM_LOAD R0, R4, R0
    POP R4
    RET
_strcmp:
    MOV R3, R0
    MOV R12, R1
    LOAD_IMM R1, #0
.Lstring.10:
    LOAD8U R2, R3, R1
    LOAD8U R0, R12, R1
    SUB R0, R2, R0
    JNE .Lstring.11
    CMP R2, #0
    JNE .Lstring.12
.Lstring.11:
    RET
.Lstring.12:
    ADD R1, R1, #1
    JMP .Lstring.10
_text_list_index.0:
    PUSH R4
    PUSH R5
    PUSH R6
    MOV R5, R0
    MOV R6, R1
    LOAD_IMM R4, #0
    JMP .L0.8
.L0.9:
    ADD R4, R4, #1
.L0.8:
    ADD R0, R5, #4
    RAM_LOAD R0, R0
    CMP R4, R0
    JGE .L0.10
    RAM_LOAD R0, R5
    SHL R1, R4, #2
    RAM_LOAD R0, R0, R1
    MOV R1, R6
    CALL _text_equal.0
    CMP R0, #0
    JEQ .L0.9
.L0.10:
    SRA R1, R4, #31
    ADD R0, R5, #4
    RAM_LOAD R2, R0
    MOV R0, R4
    CALL _position.0
    SRA R1, R0, #31
    POP R6
    POP R5
    POP R4
    RET
_int_list_append.0:
    PUSH R4
    PUSH R5
    PUSH R6
    MOV R4, R0
    MOV R5, R1
    MOV R6, R2
    RAM_LOAD R0, R4
    RAM_LOAD R1, R4, #4
    SUB R2, R1, #1
    AND R2, R1, R2
    JNE .L0.12
    CMP R1, #0
    JEQ .L0.13
    SHL R0, R1, #1
    JMP .L0.14
.L0.13:
    LOAD_IMM R0, #1
.L0.14:
    SHL R0, R0, #3
    CALL _allocate.0
    LOAD_IMM R1, #0
    JMP .L0.15
.L0.16:
    RAM_LOAD R2, R4
    SHL R3, R1, #3
    ADD R2, R2, R3
    RAM_LOAD R12, R2
    RAM_LOAD R2, R2, #4
    ADD R3, R0, R3
    RAM_STORE R12, R3
    RAM_STORE R2, R3, #4
    ADD R1, R1, #1
.L0.15:
    RAM_LOAD R2, R4, #4
    CMP R1, R2
    JLT .L0.16
.L0.12:
    RAM_LOAD R1, R4, #4
    ADD R2, R1, #1
    RAM_STORE R2, R4, #4
    SHL R1, R1, #3
    ADD R1, R0, R1
    RAM_STORE R5, R1
    RAM_STORE R6, R1, #4
    RAM_STORE R0, R4
    POP R6
    POP R5
    POP R4
    RET
_int_list_item.0:
    PUSH R4
    RAM_LOAD R4, R0
    ADD R0, R0, #4
    RAM_LOAD R3, R0
    MOV R0, R1
    MOV R1, R2
    MOV R2, R3
    CALL _position.0
    SHL R0, R0, #3
    ADD R1, R4, R0
    RAM_LOAD R0, R1
    RAM_LOAD R1, R1, #4
    POP R4
    RET
_memcpy:
    MOV R3, R0
    ADD R12, R3, R2
    OR R14, R3, R1
    AND R14, R14, #3
    JNE .Lmemory.1
    AND R14, R2, #15
    SUB R14, R12, R14
    JMP .Lmemory.2
.Lmemory.3:
    RAM_LOAD R15, R1
    RAM_STORE R15, R3
    RAM_LOAD R15, R1, #4
    RAM_STORE R15, R3, #4
    RAM_LOAD R15, R1, #8
    RAM_STORE R15, R3, #8
    RAM_LOAD R15, R1, #12
    RAM_STORE R15, R3, #12
    ADD R3, R3, #16
    ADD R1, R1, #16
.Lmemory.2:
    CMP R3, R14
    JNE .Lmemory.3
    AND R2, R2, #3
    SUB R2, R12, R2
    JMP .Lmemory.4
.Lmemory.5:
    RAM_LOAD R14, R1
    RAM_STORE R14, R3
    ADD R3, R3, #4
    ADD R1, R1, #4
.Lmemory.4:
    CMP R3, R2
    JNE .Lmemory.5
    JMP .Lmemory.1
.Lmemory.6:
    LOAD8 R2, R1
    STORE8 R2, R3
    ADD R3, R3, #1
    ADD R1, R1, #1
.Lmemory.1:
    CMP R3, R12
    JNE .Lmemory.6
    RET
_word_write.0:
    RAM_LOAD R2, R0, #4
    RAM_LOAD R3, R0, #8
    CMP R2, R3
    JGE .L0.24
    RAM_LOAD R3, R0
    SHL R2, R2, #2
    RAM_STORE R1, R3, R2
.L0.24:
    RAM_LOAD R1, R0, #4
    ADD R1, R1, #1
    RAM_STORE R1, R0, #4
    RET
_strlen:
    MOV R1, R0
    LOAD_IMM R0, #0
    JMP .Lstring.1
.Lstring.2:
    ADD R0, R0, #1
.Lstring.1:
    LOAD8 R2, R1, R0
    CMP R2, #0
    JNE .Lstring.2
    RET
_row_of.0:
    MOV R1, R0
    LOAD_IMM R0, #0x40004000
    JMP .L0.44
.L0.45:
    RAM_LOAD R2, R0, #20
    SRA R2, R2, #9
    CMP R2, R1
    JNE .L0.46
    RET
.L0.46:
    ADD R0, R0, #44
.L0.44:
    RAM_LOAD R2, R0
    CMP R2, #0
    JNE .L0.45
    LOAD_IMM R0, #0x2144098
    CALL _fail
    RET
_fail:
    LOAD_IMM R0, #0x214000c
    LOAD_IMM R1, #1
    CALL _longjmp
    RET
_allocate.0:
    PUSH R4
    MOV R4, R0
    ADD R0, R4, #3
    AND R4, R0, #-4
    RAM_LOAD R0, #0x2144100
    RAM_LOAD R1, #0x21440b0
    SUB R0, R0, R1
    CMP R0, R4
    JGEU .L0.11
    LOAD_IMM R0, #0x21440b4
    CALL _fail
.L0.11:
    RAM_LOAD R0, #0x21440b0
    ADD R0, R0, R4
    RAM_STORE R0, #0x21440b0
    RAM_LOAD R0, #0x21440b0
    ADD R0, R0, #0x20000
    SUB R0, R0, R4
    POP R4
    RET
_position.0:
    PUSH R4
    PUSH R5
    PUSH R6
    MOV R5, R0
    MOV R4, R1
    MOV R6, R2
    LOAD_IMM R0, #0
    SUB R1, #0, R6
    SRA R2, R1, #31
    CMP R4, R2
    JLT .L0.2
    JNE .L0.3
    CMP R5, R1
    JLTU .L0.2
.L0.3:
    SRA R1, R6, #31
    CMP R4, R1
    JLT .L0.4
    JNE .L0.2
    CMP R5, R6
    JGEU .L0.2
.L0.4:
    LOAD_IMM R0, #1
.L0.2:
    SLTU R0, #0, R0
    CALL _require.0
    CMP R4, #0
    JLT .L0.5
    JNE .L0.6
    CMP R5, #0
    JGEU .L0.6
.L0.5:
    ADD R0, R5, R6
    JMP .L0.7
.L0.6:
    MOV R0, R5
.L0.7:
    POP R6
    POP R5
    POP R4
    RET
_text_equal.0:
    CALL _strcmp
    SLTU R0, R0, #1
    SLTU R0, #0, R0
    RET
_longjmp:
    RAM_LOAD R4, R0, #0
    RAM_LOAD R5, R0, #4
    RAM_LOAD R6, R0, #8
    RAM_LOAD R7, R0, #12
    RAM_LOAD R8, R0, #16
    RAM_LOAD R9, R0, #20
    RAM_LOAD R10, R0, #24
    RAM_LOAD R11, R0, #28
    RAM_LOAD SP, R0, #32
    RAM_LOAD R2, R0, #36
    CMP R1, #0
    CMOV_Z R0, #1, R1
    JMP R2
_require.0:
    CMP R0, #0
    JNE .L0.1
    LOAD_IMM R0, #0x21440d4
    CALL _fail
.L0.1:
    RET
.data
_step.0.17:
    .byte 0, 0, 0, 0
_waits.0.19:
    .byte 0, 0, 0, 0
_turn.0.18:
    .byte 0, 0, 0, 0
_undefined.0:
    .zero 40
_needed.0.16:
    .byte 0, 0, 0, 0, 0, 0, 0, 0
_order.0:
    .zero 16384
_verbs.0.14:
    .byte 0, 0, 0, 0, 0, 0, 0, 0
_turns.0.15:
    .byte 1, 0, 0, 0, 0, 0, 0, 0
_string.0.13:
    .byte 8, 0, 0, 0
_string.0.4:
    .byte 108, 105, 110, 107, 0, 0, 0, 0
_string.0.5:
    .byte 116, 97, 114, 103, 101, 116, 0, 0
_string.0.6:
    .byte 0, 0, 0, 0
_string.0.8:
    .byte 111, 112, 116, 105, 111, 110, 0, 0
_string.0.9:
    .byte 115, 101, 108, 101, 99, 116, 0, 0
_string.0.10:
    .byte 115, 101, 108, 101, 99, 116, 0, 0
_string.0.11:
    .byte 116, 104, 101, 32, 111, 112, 116, 105, 111, 110, 39, 115, 32, 108, 105, 115
    .byte 116, 32, 105, 115, 32, 104, 105, 100, 100, 101, 110, 0
_string.0.7:
    .byte 116, 104, 101, 32, 101, 108, 101, 109, 101, 110, 116, 32, 104, 97, 115, 32
    .byte 103, 111, 110, 101, 0, 0, 0, 0
_used.0.2:
    .byte 0, 0, 0, 0
_string.0.3:
    .byte 116, 104, 101, 32, 112, 114, 111, 103, 114, 97, 109, 32, 114, 97, 110, 32
    .byte 111, 117, 116, 32, 111, 102, 32, 109, 101, 109, 111, 114, 121, 0, 0, 0
_string.0.1:
    .byte 97, 110, 32, 111, 112, 101, 114, 97, 116, 105, 111, 110, 32, 105, 115, 32
    .byte 117, 110, 100, 101, 102, 105, 110, 101, 100, 32, 102, 111, 114, 32, 116, 104
    .byte 101, 115, 101, 32, 118, 97, 108, 117, 101, 115, 0, 0
___heap_size:
    .byte 0, 0, 16, 2
