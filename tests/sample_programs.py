"""Small programs that the proof and export tests share."""

MAX = "CMP R0, R1\nCMOV_N R0, R1"
ABS = "SRA R2, R0, 31\nADD R0, R0, R2\nXOR R0, R0, R2"
GCD = "loop: CMP R1, 0\nJEQ done\nREM R2, R0, R1\nMOV R0, R1\nMOV R1, R2\nJMP loop\ndone:"
POPCOUNT_BY_SHIFTS = (
    "loop: CMP R0, 0\nJEQ done\nAND R2, R0, 1\nADD R5, R5, R2\nSHR R0, R0, 1\nJMP loop\ndone: MOV R0, R5"
)

SUM = """
.array "values"
.result "sum"
loop:   CMP R3, R1
        JGE done
        SHL R4, R3, 2
        RAM_LOAD R5, R0, R4
        ADD R2, R2, R5
        ADD R3, R3, 1
        JMP loop
done:   MOV R0, R2
"""

BUBBLE_SORT = """
.array "values"
        MOV R4, R0
        MOV R5, R1
again:  CMP R6, R5
        JGE done
        MOV R0, R4
        MOV R1, R5
        CALL pass
        ADD R6, R6, 1
        JMP again
done:   HALT
pass:   PUSH R4
        PUSH R5
        PUSH R6
        MOV R4, R0
        SUB R5, R1, 1
        MOV R6, 0
next:   CMP R6, R5
        JGE passed
        SHL R0, R6, 2
        ADD R0, R0, R4
        CALL order
        ADD R6, R6, 1
        JMP next
passed: POP R6
        POP R5
        POP R4
        RET
order:  RAM_LOAD R1, R0
        RAM_LOAD R2, R0, 4
        CMP R1, R2
        JLE ordered
        RAM_STORE R2, R0
        RAM_STORE R1, R0, 4
ordered: RET
"""

INSERTION_SORT = """
.array "values"
        SHL R1, R1, 2
        MOV R2, 4
outer:  CMP R2, R1
        JGE done
        RAM_LOAD R3, R0, R2
        MOV R4, R2
inner:  SUB R5, R4, 4
        JLT place
        RAM_LOAD R6, R0, R5
        CMP R6, R3
        JLE place
        RAM_STORE R6, R0, R4
        MOV R4, R5
        JMP inner
place:  RAM_STORE R3, R0, R4
        ADD R2, R2, 4
        JMP outer
done:
"""
