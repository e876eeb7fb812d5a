; Adds up the x of every click. An event is x + (y << 12) + (buttons << 24).
;   python -m tensor_computer run examples/mouse.asm --mouse '[16781322, 4116, 16781342]'

next:
    RAM_LOAD R1, #0x20000204    ; the mouse's WAITING
    CMP R1, #0
    JEQ done
    IO_READ R1, #1
    SHR R2, R1, #24
    JEQ next                    ; no button is held
    AND R1, R1, #0xFFF
    ADD R0, R0, R1
    JMP next
done:
    HALT
