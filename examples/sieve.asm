; Counts the primes below n, which is at most 4,000,000.
;   python -m tensor_computer run examples/sieve.asm --args '[1000000]'
.argument "n"
.result "primes"
.scratch 4000000                ; a byte for each number, set once it has a known factor

    MOV R1, R0
    MOV R0, #0
    MOV R2, #1
    MOV R4, #1
candidate:
    ADD R2, R2, #1
    CMP R2, R1
    JGE done
    LOAD8U R3, R2, #0x20000
    CMP R3, #0
    JNE candidate
    ADD R0, R0, #1
    MOV R3, R2
multiple:
    ADD R3, R3, R2
    CMP R3, R1
    JGE candidate
    STORE8 R4, R3, #0x20000
    JMP multiple
done:
    HALT
