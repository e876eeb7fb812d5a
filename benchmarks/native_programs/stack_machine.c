#include <stdio.h>

enum { PUSH, ADD, MULTIPLY, XOR, COPY, SWAP, DECREMENT, LOOP, STOP };
static int code[] = {PUSH, 1, PUSH, 4000000, SWAP, PUSH, 31, MULTIPLY, PUSH, 7, ADD, PUSH, 99, XOR,
                     SWAP, DECREMENT, COPY, LOOP, 4, SWAP, STOP};

unsigned run(int *program) {
    unsigned stack[16], kept;
    for (int pc = 0, top = -1;;) {
        switch (program[pc++]) {
        case PUSH: stack[++top] = program[pc++]; break;
        case ADD: top--, stack[top] += stack[top + 1]; break;
        case MULTIPLY: top--, stack[top] *= stack[top + 1]; break;
        case XOR: top--, stack[top] ^= stack[top + 1]; break;
        case COPY: top++, stack[top] = stack[top - 1]; break;
        case SWAP: kept = stack[top], stack[top] = stack[top - 1], stack[top - 1] = kept; break;
        case DECREMENT: stack[top]--; break;
        case LOOP: pc = stack[top--] ? program[pc] : pc + 1; break;
        case STOP: return stack[top];
        }
    }
}

int main(void) {
    printf("%u\n", run(code));
    return 0;
}
