; The n-th Fibonacci number, by recursion.
;   python -m tensor_computer run examples/fibonacci.asm --args '[20]'
.argument "n"
.result "fibonacci"

    CALL fibonacci
    HALT
fibonacci:
    CMP R0, #2
    JLT return
    PUSH R0
    SUB R0, R0, #1
    CALL fibonacci
    POP R1
    PUSH R0
    SUB R0, R1, #2
    CALL fibonacci
    POP R1
    ADD R0, R0, R1
return:
    RET
