; Reads a decimal number from the keyboard.
;   python -m tensor_computer run examples/keyboard.asm --keyboard 2048

next:
    IO_READ R1, #0
    SUB R1, R1, #48
    CMP R1, #10
    JGEU done                   ; not a digit, or no key is waiting
    MUL R0, R0, #10
    ADD R0, R0, R1
    JMP next
done:
    HALT
