; Copies the console's input to its output in capitals, and counts the bytes.
;   echo hello | python -m tensor_computer run examples/console.asm

next:
    IO_READ R1, #3
    CMP R1, #0
    JLT done                    ; -1 is the end of the input
    SUB R2, R1, #97
    CMP R2, #26
    JGEU write                  ; not from a to z
    SUB R1, R1, #32
write:
    IO_WRITE R1, #3
    ADD R0, R0, #1
    JMP next
done:
    HALT
