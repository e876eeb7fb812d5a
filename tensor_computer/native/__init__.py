"""Translation of programs to host code, with every fault kept.

Each routine becomes a host function, with the machine's registers as its locals, and `isa/semantics.py` builds the
expressions. Short callees are copied into loops, and a routine's calls to itself are jumps, after two levels of copies
if it is short. One check covers a whole stack frame, and a loop over an array loses its checks where LLVM can prove
them. Whatever the translation did not foresee, such as a changed return address, a jump to an arbitrary instruction or
calls more than 4,096 deep, goes to a small interpreter inside the export, so it is slower but still exact.

The conformance suite runs the exports in process, as C under `-fsanitize=undefined`, and as AArch64 under `qemu-user`.

Calls are the weak spot, since each keeps the machine's stack exact.
"""
