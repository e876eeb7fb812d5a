#include <stdio.h>

int main(void) {
    printf("Hello from %d tensor computer\n", 1);
    return 0;
}
