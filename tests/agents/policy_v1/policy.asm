.array "observation"
.result "action"
.stack 0
policy:
    MOV R4, R0
    RAM_LOAD R8, R4, #12     ; x = observation[3]
    RAM_LOAD R11, R4, #8     ; y = observation[2]
    MUL R10, #20, R11        ; z = 20 * y
    ADD R6, R8, R10          ; action = x + z
    SLT R6, #0, R6           ; action = action > 0
    MOV R0, R6
    HALT
