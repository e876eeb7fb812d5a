; Stores the squares of 1 to 100 under their roots, then looks one up by content.
;   python -m tensor_computer run examples/ntm.asm --args '[12]' --attach ntm
.argument "root"
.result "square"

    MOV R1, #100
    MOV R3, #1
store:
    MUL R2, R1, R1
    SHL R2, R2, #16
    OR R2, R2, R1               ; the value in the high half, the key in the low
    RAM_STORE R2, #0x20000030   ; NTM_DATA
    RAM_STORE R3, #0x2000002C   ; NTM_SHIFT: on to the next row
    SUB R1, R1, #1
    JNE store
    MOV R2, #0xFFFF
    RAM_STORE R2, #0x20000024   ; NTM_MASK: compare only keys
    RAM_STORE R0, #0x20000020   ; NTM_KEY
    RAM_LOAD R0, #0x20000030
    SHR R0, R0, #16
    HALT
