#include <stdio.h>

enum { LENGTH = 4000 };
static char first[LENGTH], second[LENGTH];
static int rows[2][LENGTH + 1];

static int smaller(int a, int b) { return a < b ? a : b; }

int main(void) {
    for (int i = 0; i < LENGTH; i++) first[i] = i * i % 7, second[i] = i * i % 11;
    for (int j = 0; j <= LENGTH; j++) rows[0][j] = j;
    for (int i = 1; i <= LENGTH; i++) {
        int *above = rows[(i - 1) % 2], *row = rows[i % 2];
        row[0] = i;
        for (int j = 1; j <= LENGTH; j++)
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + (first[i - 1] != second[j - 1]));
    }
    printf("%d\n", rows[LENGTH % 2][LENGTH]);
    return 0;
}
