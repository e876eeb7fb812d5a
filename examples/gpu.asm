; Squares a 2 x 2 matrix on the GPU.
;   python -m tensor_computer run examples/gpu.asm --args '[[1, 2, 3, 4]]'
.array "matrix"

    RAM_STORE R0, #load+4
    RAM_STORE R0, #store+8
    GPU_CMD #load
    GPU_CMD #square
    GPU_CMD #store
    GPU_SYNC                    ; the results appear here
    RAM_LOAD R0, R0
    HALT

.data                           ; a command is its opcode, source, target and params
load:   .word 0x01, 0, 0, 4
square: .word 0x10, 0, 4, sizes
store:  .word 0x02, 4, 0, 4
sizes:  .word 0, 2, 2, 2        ; B, m, n, k
