"""Proofs, on Z3, that two programs do the same thing.

Two runs agree if both halt with the same result and arrays, or both meet the same kind of fault. Other registers, the
stack, the steps taken, and a fault's PC do not count. R0 is left out only where the programs may change arrays and
declare no result, and the answer then says so. Programs that expect an array and declare none are refused. A run that
provably cycles differs from one that ends. A program that reaches a device instruction, or a fixed address of a device,
is refused; any other address outside RAM is a bad address.

1. Both programs run on 48 seeded inputs, which refutes most wrong ones at once.
2. Both run on unknown arguments, through the same `isa/semantics.py` as every other engine. Paths merge where their
  branches join, unless they hold different addresses.
3. Comparisons between inputs that were only moved about are stated with the laws of order, which makes sorts easy.
4. A formula that divides or multiplies by constants is first tried as linear arithmetic over the integers.
5. Results that are equal as mixed boolean-arithmetic are proved by algebra. What is left goes to Z3 as bits. Products
  and quotients of two unknown words, arranged differently in the two programs, usually end as unknown.
6. Unless that settled every input, both programs run on long inputs: arrays of up to 1,025 elements, sorted and not,
  and lengths and words beside each constant in the code. Each run may take 2 million steps, and these are outside the
  time limit.

An expression and a program of another kind are compared on 32-bit words, if the types fit four registers.
"""
