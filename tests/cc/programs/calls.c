#include <stdarg.h>

#include "show.h"

struct Triple { int a, b, c; };

long long sum_list(const char *kinds, va_list values) {
    long long sum = 0;
    for (; *kinds; kinds++) {
        sum *= 3;
        if (*kinds == 'i') sum += va_arg(values, int);
        else if (*kinds == 'l') sum += va_arg(values, long long);
        else if (*kinds == 'p') sum += *va_arg(values, char *);
        else sum += va_arg(values, struct Triple).c;
    }
    return sum;
}

#define SUM_TWICE { \
    va_list values, copy; \
    va_start(values, kinds); \
    va_copy(copy, values); \
    long long sum = sum_list(kinds, values); \
    va_end(values); \
    return sum + sum_list(kinds, copy); \
}
long long after_one(const char *kinds, ...) SUM_TWICE
long long after_three(long long a, const char *kinds, ...) SUM_TWICE
long long after_four(int a, int b, int c, const char *kinds, ...) SUM_TWICE
long long after_six(int a, long long b, long long c, const char *kinds, ...) SUM_TWICE

struct Triple gathered(int first, ...) {
    va_list values;
    va_start(values, first);
    int second = va_arg(values, int);
    return (struct Triple){first, second, va_arg(values, int)};
}

int rotate(int a, int b, int c, int d, int e, int f, int n) { return n ? rotate(b, c, d, e, f, a, n - 1) : a * 100 + d * 10 + f; }
long long straddles(int a, int b, int c, long long d, short e) { return a + b + c + d + e; }
signed char narrow(int x) { return x; }
unsigned short narrow_parameter(unsigned char x) { return x - 2; }
_Bool truth(long long x) { return x; }
int addressed(int a, int b, int c, int d, int e) { int *p = &e, *q = &a; *p += *q; return e; }
int ackermann(int m, int n) { return !m ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1); }
int same(int x) { return x; }

/* More values are live than there are registers. */
long long crowded(int seed) {
    int a = seed, b = a * 3, c = b ^ 5, d = c + a, e = d * b, f = e - 7, g = f | 8, h = g + c, i = h * 3, j = i ^ d;
    long long k = j * 100000LL, l = k * e, m = l - f, n = m >> 3, o = n * k;
    int table[8] = {0};
    for (int round = 0; round < 9; round++) {
        a += same(b); b ^= c; c += d; d -= e; e += same(f); f ^= g; g += h; h -= i; i += j; j ^= a;
        table[j & 7] = i; k += l; l ^= m; m -= n; n += o; o ^= k + table[h & 7];
    }
    return a + (b ^ (c + (d ^ (e + (f ^ (g + (h ^ (i + (j ^ (k + (l ^ (m + (n ^ o)))))))))))));
}

int main(int count, char **arguments) {
    struct Triple t = {1, 2, 3};
    SHOW(after_one("")); SHOW(after_one("iilip", (char)-1, (unsigned short)-1, 1LL << 40, 4, "a")); SHOW(after_one("lls", 1LL, -2LL, t));
    SHOW(after_three(0, "lsi", 1LL << 33, t, 5)); SHOW(after_four(0, 0, 0, "ilp", 1, 2LL, "b")); SHOW(after_six(0, 0, 0, "il", 7, -8LL));
    SHOW(gathered(4, 5, 6).c); SHOW(rotate(1, 2, 3, 4, 5, 6, 8)); SHOW(straddles(1, 2, 3, 0x500000006, 65535));
    SHOW(rotate(same(1), 2, rotate(1, 2, 3, 4, 5, 6, 1), 4, same(5), rotate(6, 5, 4, 3, 2, 1, 2), same(2)));
    SHOW(narrow(200)); SHOW(narrow_parameter(257)); SHOW(truth(1LL << 32)); SHOW(addressed(1, 2, 3, 4, 5)); SHOW(ackermann(2, 3));
    int (*print)(FILE *, const char *, ...) = &fprintf;
    print(stdout, "%d %d %d %d %d\n", 1, 2, 3, 4, 5);
    SHOW(crowded(1)); SHOW(crowded(-77)); SHOW(count); SHOW(arguments[count] == 0);
}
