; Sorts an array in place.
;   python -m tensor_computer run examples/bubble_sort.asm --args '[[3, 1, 2]]'
.array "values"

    SHL R1, R1, #2
    ADD R1, R0, R1              ; the end of the unsorted part
pass:
    SUB R1, R1, #4
    CMP R1, R0
    JLE done
    MOV R2, R0
pair:
    RAM_LOAD R3, R2
    RAM_LOAD R4, R2, #4
    CMP R3, R4
    JLE ordered
    RAM_STORE R4, R2
    RAM_STORE R3, R2, #4
ordered:
    ADD R2, R2, #4
    CMP R2, R1
    JLT pair
    JMP pass
done:
    HALT
