"""The machine's GPU, which torch executes.

`Gpu(words=None, device="cpu", networks=())` computes in float32 with torch. Its addresses count words from 0. A
program's named tensors lie end to end from word 0, in the order of their names (`isa.gpu.place_tensors`); by default
65,536 words follow, or its `.workspace` if that is more.

A command is four words: `opcode | flags << 8`, source, target, params. `GPU_CMD a[, b]` issues the command at address
`a`, with `b` added to its params. A write of n to `GPU_SUBMIT` issues the first n of the queue's 4,096 slots, all or
none.

A command and its parameter block are read and checked when it is issued. Nothing else happens until `GPU_SYNC`, which
runs the pending commands in order: that is when `LOAD` reads memory and results appear. Commands still pending at
`HALT` are dropped. Inputs and output may overlap.

    Fault                           Cause
    bad GPU command                 An unknown opcode, flag or network, or a reserved bit set
    bad GPU shape                   A size of 0 (but for LOAD and STORE); a tensor past the end of GPU memory; a window
                                    that does not fit; a stride beyond the input; padding as large as the kernel;
                                    patches of over 2²⁸ words in all; m that does not divide n
    DMA out of range                The block of a LOAD or STORE is not within one region, or is of words and unaligned
    GPU busy                        More than 4,096 commands would be pending
    bad address, unaligned address  The command or its parameter block cannot be read

Counters: `gpu/commands` and `gpu/invocations`, of those that have run.
"""
