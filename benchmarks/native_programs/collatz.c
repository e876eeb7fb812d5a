#include <stdio.h>

static int steps(unsigned n) {
    int count = 0;
    for (; n != 1; count++) n = n % 2 ? 3 * n + 1 : n / 2;
    return count;
}

int main(void) {
    int total = 0;
    for (int round = 0; round < 4; round++)
        for (unsigned n = 1; n < 100000 + round; n++) total += steps(n);
    printf("%d\n", total);
    return 0;
}
