; Answers each word from the network with its square.
;   python -m tensor_computer run examples/network.asm --network '[3, -1, 12]'

next:
    RAM_LOAD R1, #0x20000504    ; the network's WAITING, since -1 may be a word like any other
    CMP R1, #0
    JEQ done
    IO_READ R1, #4
    MUL R1, R1, R1
    IO_WRITE R1, #4
    JMP next
done:
    HALT
