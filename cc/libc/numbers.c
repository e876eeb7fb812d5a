/* Integers from text, absolute values, quotients and random numbers. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "internal.h"

enum { MAX_RADIX = 36 };

int __digit_value(int c) { return isdigit(c) ? c - '0' : isalpha(c) ? tolower(c) - 'a' + 10 : MAX_RADIX; }

/* Reads an integer of the type whose largest value is `most`, and saturates. */
static unsigned long long read_integer(const char *text, char **end, int radix, int is_signed,
                                       unsigned long long most) {
    const char *c = text;
    unsigned long long value = 0;
    while (isspace(*c)) c++;
    int is_negative = *c == '-', is_too_large = 0;
    if (is_negative || *c == '+') c++;
    if ((!radix || radix == 16) && c[0] == '0' && tolower(c[1]) == 'x' && isxdigit(c[2])) {
        radix = 16;
        c += 2;
    }
    if (!radix) radix = *c == '0' ? 8 : 10;
    if (is_signed && is_negative) most++;
    for (int digit; radix <= MAX_RADIX && (digit = __digit_value(*c)) < radix; text = ++c) {
        if (value > ULLONG_MAX / MAX_RADIX / 2 && value > (ULLONG_MAX - digit) / radix) is_too_large = 1;
        value = value * radix + digit;
    }
    if (end) *end = (char *)text;
    if (!is_too_large && value <= most) return is_negative ? -value : value;
    errno = ERANGE;
    return most;
}

long strtol(const char *text, char **end, int radix) { return read_integer(text, end, radix, 1, LONG_MAX); }
long long strtoll(const char *text, char **end, int radix) { return read_integer(text, end, radix, 1, LLONG_MAX); }
unsigned long strtoul(const char *text, char **end, int radix) { return read_integer(text, end, radix, 0, ULONG_MAX); }

unsigned long long strtoull(const char *text, char **end, int radix) {
    return read_integer(text, end, radix, 0, ULLONG_MAX);
}

intmax_t strtoimax(const char *text, char **end, int radix) { return strtoll(text, end, radix); }
uintmax_t strtoumax(const char *text, char **end, int radix) { return strtoull(text, end, radix); }
int atoi(const char *text) { return strtol(text, NULL, 10); }
long atol(const char *text) { return strtol(text, NULL, 10); }
long long atoll(const char *text) { return strtoll(text, NULL, 10); }

int abs(int x) { return x < 0 ? -x : x; }
long labs(long x) { return abs(x); }
long long llabs(long long x) { return x < 0 ? -x : x; }
intmax_t imaxabs(intmax_t x) { return llabs(x); }

div_t div(int x, int y) { return (div_t){x / y, x % y}; }
ldiv_t ldiv(long x, long y) { return (ldiv_t){x / y, x % y}; }
lldiv_t lldiv(long long x, long long y) { return (lldiv_t){x / y, x % y}; }

/* An additive lagged Fibonacci generator, seeded so that it gives the same numbers as glibc's. */
enum { LONG_LAG = 31, SHORT_LAG = 3, WARM_UP = 10 * LONG_LAG, SEED_FACTOR = 16807 };

static unsigned history[LONG_LAG];
static int recent = -1; /* the place of the number that is SHORT_LAG old */

void srand(unsigned seed) {
    int word = history[0] = seed ? seed : 1;
    for (int i = 1; i < LONG_LAG; i++) {
        word = (long long)word * SEED_FACTOR % RAND_MAX;
        history[i] = word += word < 0 ? RAND_MAX : 0;
    }
    recent = 0;
    for (int i = 0; i < WARM_UP; i++) rand();
}

int rand(void) {
    if (recent < 0) srand(1);
    unsigned number = history[(recent + SHORT_LAG) % LONG_LAG] += history[recent];
    recent = (recent + 1) % LONG_LAG;
    return number >> 1;
}
