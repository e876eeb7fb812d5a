; Sums the last digits of n numbers from Marsaglia's xorshift generator.
;   python -m tensor_computer run examples/xorshift.asm --args '[1000]'
.argument "n"
.result "sum"

    MOV R1, R0
    MOV R0, #0
    MOV R2, #1
next:
    SUB R1, R1, #1
    JLT done
    SHL R3, R2, #13
    XOR R2, R2, R3
    SHR R3, R2, #17
    XOR R2, R2, R3
    SHL R3, R2, #5
    XOR R2, R2, R3
    REMU R3, R2, #10
    ADD R0, R0, R3
    JMP next
done:
    HALT
