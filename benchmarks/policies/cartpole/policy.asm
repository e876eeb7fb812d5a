.array "observation"
.result "action"
.stack 0
policy:
    MOV R4, R0
    RAM_LOAD R9, R4, #12     ; x = observation.spin
    RAM_LOAD R8, R4, #8      ; y = observation.angle
    SHL R8, R8, #1           ; y <<= 1
    ADD R6, R8, R9           ; action = y + x
    SLT R6, #0, R6           ; action = action > 0
    MOV R0, R6
    HALT
