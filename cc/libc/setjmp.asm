; Jumps out of functions, which C cannot express. The headings are for the linker.
;@ function _setjmp int; int * buffer
.text
_setjmp:
    POP R1
    RAM_STORE R4, R0, 0
    RAM_STORE R5, R0, 4
    RAM_STORE R6, R0, 8
    RAM_STORE R7, R0, 12
    RAM_STORE R8, R0, 16
    RAM_STORE R9, R0, 20
    RAM_STORE R10, R0, 24
    RAM_STORE R11, R0, 28
    RAM_STORE SP, R0, 32
    RAM_STORE R1, R0, 36
    LOAD_IMM R0, 0
    JMP R1
;@ function _longjmp void; int * buffer; int value
.text
_longjmp:
    RAM_LOAD R4, R0, 0
    RAM_LOAD R5, R0, 4
    RAM_LOAD R6, R0, 8
    RAM_LOAD R7, R0, 12
    RAM_LOAD R8, R0, 16
    RAM_LOAD R9, R0, 20
    RAM_LOAD R10, R0, 24
    RAM_LOAD R11, R0, 28
    RAM_LOAD SP, R0, 32
    RAM_LOAD R2, R0, 36
    CMP R1, 0
    CMOV_Z R0, 1, R1
    JMP R2
