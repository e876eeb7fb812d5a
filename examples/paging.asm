; Maps the page at 0x1000 onto scratch, read-only, and reads a word through it.
;   python -m tensor_computer run examples/paging.asm --attach paging --counters
.scratch 4096

    MOV R1, #42
    RAM_STORE R1, #0x20000
    RAM_LOAD R2, #0x20000000    ; PAGE_TABLE
    RAM_LOAD R2, R2             ; its entry for the first 4 MB
    AND R2, R2, #0xFFFFF000     ; the second-level table
    MOV R3, #0x20001            ; the page of scratch, present
    RAM_STORE R3, R2, #4        ; the entry for page 1
    RAM_LOAD R0, #0x1000        ; a store here would fault
    HALT
