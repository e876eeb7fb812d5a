"""The instruction set: opcodes, their meaning, programs, and assembly text."""
