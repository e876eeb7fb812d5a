#include <stdio.h>

enum { LIMIT = 1000000 };
static char is_composite[LIMIT];

int main(void) {
    int primes = 0;
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < LIMIT; i++) is_composite[i] = 0;
        for (int i = 2; i < LIMIT; i++) {
            if (is_composite[i]) continue;
            primes++;
            for (int j = 2 * i; j < LIMIT; j += i) is_composite[j] = 1;
        }
    }
    printf("%d\n", primes);
    return 0;
}
