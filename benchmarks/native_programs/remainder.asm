; Learned from the Python function x % 5, by: python train.py task=function
.argument "x"
.result "result"
remainder:
    REM R0, R0, #-5          ; x = x % -5
    REMU R0, R0, #-5         ; result = remu(x, -5)
    HALT
