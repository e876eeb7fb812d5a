; Copies the first array over the second, and waits for the bus.
;   python -m tensor_computer run examples/dma.asm --args '[[1, 2, 3], [0, 0, 0]]' --attach dma,arbiter --counters
.array "source"
.array "target"

    RAM_STORE R0, #0x20000010   ; DMA_SOURCE
    RAM_STORE R2, #0x20000014   ; DMA_TARGET
    RAM_STORE R1, #0x20000018   ; DMA_COUNT
    RAM_LOAD R0, #0x2000001C    ; DMA_WAIT
    HALT
