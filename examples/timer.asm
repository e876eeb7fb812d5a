; Waits for three ticks, and gives the last.
;   python -m tensor_computer run examples/timer.asm

    MOV R1, #3
wait:
    RAM_LOAD R0, #0x2000030C    ; the timer's TICK
    CMP R0, #0
    JLT wait
    SUB R1, R1, #1
    JNE wait
    HALT
