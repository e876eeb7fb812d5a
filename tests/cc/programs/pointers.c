#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "show.h"

int cube[2][3][4], cursor, *middle = &cube[1][1][2], *past = *cube[1] + 12 - 1;
char *suffix = "prefix" + 3, *letter = &"abc"[2];
intptr_t as_integer = (intptr_t)&cursor;
struct Odd { char bytes[7]; } odd[5];
int step(void) { return cursor += 2; }

int trace(int n, int m, int grid[n][m]) {
    int sum = sizeof *grid;
    for (int i = 0; i < n; i++) sum += grid[i][i];
    return sum;
}

int nested(int depth) {
    char mine[depth + 1];
    memset(mine, depth, sizeof mine);
    return (depth ? nested(depth - 1) : 0) + mine[depth];
}

int seven(int a, int b, int c, int d, int e, int f, int n) {
    int values[n];
    values[n - 1] = a + b + c + d;
    return n > 1 ? seven(a, b, c, d, f, e, n - 1) + values[n - 1] : e * 10 + f;
}

void variable_lengths(int n) {
    int grid[n][n + 1], (*row)[n + 1] = grid;
    typedef short Line[n++];
    Line line;
    for (int i = 0; i < 3; i++) for (int j = 0; j < 4; j++) grid[i][j] = 10 * i + j;
    SHOW(sizeof grid); SHOW(sizeof line); SHOW(sizeof(Line)); SHOW(n); SHOW((++row)[1][2]); SHOW(row - grid);
    SHOW(trace(3, 4, grid)); SHOW(sizeof(char[n][2][n])); SHOW(((int (*)[n - 2])grid)[2][1]); SHOW(sizeof *row++);
    for (int i = 0; i < 20000; i++) { char freed[1000 + i % 2]; freed[999] = i; if (i & 1) continue; }
    int rounds = 0;
again:;
    long long also_freed[500 + n];
    also_freed[500] = rounds;
    if (++rounds < 5000) goto again;
    SHOW(also_freed[500]); SHOW(grid[2][3]); SHOW(nested(20)); SHOW(seven(1, 2, 3, 4, 5, 6, 4));
}

int main(void) {
    for (int i = 0; i < 24; i++) (**cube)[i] = i;
    SHOW(*middle); SHOW(*past); SHOW(middle - past); SHOW(sizeof cube[0]); SHOW(1[cube][2][3]); SHOW(middle[-3]);
    TEXT(suffix); TEXT(letter); SHOW(as_integer == (intptr_t)&cursor); SHOW(&odd[4] - &odd[1]); SHOW(odd - (odd + 3));
    SHOW((char *)(&cube + 1) - (char *)cube); SHOW(middle < past); SHOW(middle[1LL] + *(2u + middle)); SHOW(middle != NULL);
    int *p = **cube, **pp = &p;
    SHOW(*p++); SHOW(*++p); SHOW((*p)++); SHOW(++*p); SHOW(*(*pp)--); SHOW(*(p += 5)); SHOW(*(p -= (char)2));
    void *untyped = p;
    SHOW(*(int *)(untyped + 4)); SHOW(&*p == p); SHOW(sizeof(0, cube)); SHOW(*(cursor ? NULL : p));
    int before = cube[0][0][cursor]; step();
    SHOW(before != cube[0][0][cursor]); cube[0][0][step()] += 100; SHOW(cursor); SHOW(cube[0][1][0]);
    int local = 1, *alias = &local;
    *alias += local; local += *alias;
    SHOW(local);
    char text[] = "012345678";
    unsigned long long offset = 4;
    *(unsigned *)(text + offset) += 5u - 12ULL;
    TEXT(text);
    variable_lengths(3);
}
