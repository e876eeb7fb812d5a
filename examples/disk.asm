; Counts how often it has run, in the first word of sector 1.
;   python -m tensor_computer run examples/disk.asm --disk counter.img

    RAM_LOAD R0, #0x80001000
    ADD R0, R0, #1
    RAM_STORE R0, #0x80001000
    RAM_STORE R0, #0x20000040   ; DISK_SYNC: the count now outlasts a crash
    HALT
