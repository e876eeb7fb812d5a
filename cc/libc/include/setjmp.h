/* Jumps out of functions. */
#ifndef _SETJMP_H
#define _SETJMP_H

typedef int jmp_buf[10]; /* R4 to R11, SP and the return address */

int setjmp(jmp_buf);
void longjmp(jmp_buf, int);

#endif
