"""A self-hosting C compiler that runs on the tensor computer. `cc.api` is the way in from Python.

- A program: 65,536 instructions
- A file; all that it includes: 8 MiB; 16 MiB, nested 200 deep
- Nesting of statements, parentheses and types; of operators; of macro calls in arguments: 4,000; 12,000; 256
- The compiler's memory, which holds all tokens and one function or initializer: 52 MiB
- The compiler's work on one file: 4 billion instructions

`__TENSOR_COMPUTER__` and `__ILP32__` are defined. `__DATE__` and `__TIME__` are the start of 1970, so a build is
repeatable. As in gcc, trigraphs are not replaced. Implicit `int`, implicit declarations and conversions between unlike
pointers get a warning.

Only what a program reaches is linked. A program may define a name that libc also has; libc goes on using its own,
except for `malloc`, `calloc`, `realloc` and `free`.

Standard output is flushed after each line; after 1,000 lines, if it is no terminal, in blocks. A fault loses no output.
"""
