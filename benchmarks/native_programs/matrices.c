#include <stdio.h>
#include <stdlib.h>

static void multiply(unsigned *a, unsigned *b, unsigned *product, int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            unsigned sum = 0;
            for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
            product[i * n + j] = sum;
        }
}

int main(int count, char **arguments) {
    int n = 149 + count;
    unsigned *a = malloc(4 * n * n), *b = malloc(4 * n * n), *c = malloc(4 * n * n);
    for (int i = 0; i < n * n; i++) a[i] = i * 7 + 1, b[i] = i ^ 5;
    for (int round = 0; round < 10; round++) {
        multiply(a, b, c, n);
        multiply(c, b, a, n);
    }
    printf("%u\n", a[n * n / 2]);
    return 0;
}
