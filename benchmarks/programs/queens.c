/* Counts the ways to place eleven queens. */
#include <stdbool.h>
#include <stdio.h>

enum { SIZE = 11 };

static bool columns[SIZE], rising[2 * SIZE], falling[2 * SIZE];

static int solutions(int row) {
    if (row == SIZE) return 1;
    int count = 0;
    for (int column = 0; column < SIZE; column++) {
        if (columns[column] || rising[row + column] || falling[row - column + SIZE]) continue;
        columns[column] = rising[row + column] = falling[row - column + SIZE] = true;
        count += solutions(row + 1);
        columns[column] = rising[row + column] = falling[row - column + SIZE] = false;
    }
    return count;
}

int main(void) { printf("%d\n", solutions(0)); }
