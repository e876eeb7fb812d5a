#include <stdio.h>

enum { SIZE = 11 };
static int columns[SIZE];

static int is_safe(int row, int column) {
    for (int other = 0; other < row; other++) {
        int apart = columns[other] - column;
        if (apart == 0 || apart == row - other || apart == other - row) return 0;
    }
    return 1;
}

static int placements(int row) {
    if (row == SIZE) return 1;
    int count = 0;
    for (int column = 0; column < SIZE; column++)
        if (is_safe(row, column)) {
            columns[row] = column;
            count += placements(row + 1);
        }
    return count;
}

int main(void) {
    printf("%d\n", placements(0));
    return 0;
}
