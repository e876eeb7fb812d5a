"""What can be attached to the exact machine's bus.

Memory takes loads and stores of every size. A register is a whole word: any other size, a read of one that is only
written, or the reverse, is a bad address. Memory and registers start at 0 unless stated.

Addresses that are handed to a device (DMA, GPU, host files) are physical: they pass neither paging nor the cache. A
block must lie within one region of memory, and an empty block may lie anywhere.

An access is the one that a load, a store, `PUSH`, `POP`, `CALL` or `RET` makes. Page flags, the TLB, the cache and the
bus account for it after the instruction has had its own effect.

Compiled code reaches the framebuffer, NTM rows, the GPU's queue, the page tables and the disk's buffer. Registers,
ports and GPU memory are served in Python, which is slower.
"""
