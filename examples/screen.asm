; Paints a gradient: red grows to the right, and green downward.
;   python -m tensor_computer run examples/screen.asm --screen gradient.png

    MOV R3, #0x30000000         ; the pixel
    MOV R5, #128
row:
    MOV R1, #0                  ; x; R2 is y
pixel:
    MUL R4, R1, #256
    DIV R4, R4, #640
    STORE8 R4, R3
    MUL R4, R2, #256
    DIV R4, R4, #480
    STORE8 R4, R3, #1
    STORE8 R5, R3, #2
    ADD R3, R3, #3
    ADD R1, R1, #1
    CMP R1, #640
    JLT pixel
    ADD R2, R2, #1
    CMP R2, #480
    JLT row
    HALT
