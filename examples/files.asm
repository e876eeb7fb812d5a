; Writes hello.txt in the folder that --files names, and gives the bytes written, or -1.
;   python -m tensor_computer run examples/files.asm --files .

    MOV R1, #open
    IO_WRITE R1, #5
    IO_READ R0, #5
    RAM_STORE R0, #write+4      ; the handle
    MOV R1, #write
    IO_WRITE R1, #5
    IO_READ R0, #5
    HALT                        ; which closes the file

.data
open:  .word 0, name, 9, 1      ; OPEN: the path, its length, mode "w"
write: .word 3, 0, text, 6      ; WRITE: the handle, the buffer, its size
name:  .ascii "hello.txt"
text:  .ascii "hello\n"
