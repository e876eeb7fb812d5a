/* What generated code calls: 64-bit division and shifts, bit counts, and the next variable argument. */

typedef unsigned long long Wide;

enum { WORD_BITS = 32, HALF_BITS = 16, HALF_MASK = 0xFFFF };

#define HIGH(x) ((unsigned)((x) >> WORD_BITS))
#define JOIN(high, low) ((Wide)(high) << WORD_BITS | (unsigned)(low))

/* A word shifted by 32 - count, where the machine would take a shift by 32 for none. */
#define REST_UP(word, count) ((word) << 1 << (WORD_BITS - 1 - (count)))
#define REST_DOWN(word, count) ((word) >> 1 >> (WORD_BITS - 1 - (count)))

Wide __shift_left(Wide x, int count) {
    unsigned low = x;
    return count & WORD_BITS ? JOIN(low << count, 0) : JOIN(HIGH(x) << count | REST_DOWN(low, count), low << count);
}

Wide __shift_right_unsigned(Wide x, int count) {
    unsigned high = HIGH(x);
    return count & WORD_BITS ? high >> count : JOIN(high >> count, (unsigned)x >> count | REST_UP(high, count));
}

long long __shift_right(long long x, int count) {
    int high = HIGH(x);
    if (count & WORD_BITS) return high >> count;
    return JOIN(high >> count, (unsigned)x >> count | REST_UP(high, count));
}

static int leading_zeros(unsigned word) {
    int count = 0;
    for (int step = HALF_BITS; step; step >>= 1) {
        if (word >> (WORD_BITS - step)) continue;
        word <<= step;
        count += step;
    }
    return count;
}

int __builtin_clz(unsigned word) { return leading_zeros(word); }
int __builtin_ctz(unsigned word) { return WORD_BITS - 1 - leading_zeros(word & -word); }

int __builtin_popcount(unsigned word) {
    word -= word >> 1 & 0x55555555;
    word = (word & 0x33333333) + (word >> 2 & 0x33333333);
    return ((word + (word >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

/* One 16-bit digit of (top * 2^16 + next) / divisor, where the divisor's highest bit is set and top is below it. */
static unsigned quotient_digit(unsigned top, unsigned next, unsigned divisor) {
    unsigned leading = divisor >> HALF_BITS, digit = top / leading, rest = top % leading;
    while (rest <= HALF_MASK && (digit > HALF_MASK || digit * (divisor & HALF_MASK) > (rest << HALF_BITS | next))) {
        digit--;
        rest += leading;
    }
    return digit;
}

/* Long division of two words by one, where the quotient fits in a word. */
static unsigned divide_by_word(unsigned high, unsigned low, unsigned divisor) {
    int shift = leading_zeros(divisor);
    high = high << shift | REST_DOWN(low, shift);
    low <<= shift;
    divisor <<= shift;
    unsigned first = quotient_digit(high, low >> HALF_BITS, divisor);
    unsigned rest = (high << HALF_BITS | low >> HALF_BITS) - first * divisor;
    return first << HALF_BITS | quotient_digit(rest, low & HALF_MASK, divisor);
}

Wide __divide_unsigned(Wide x, Wide y) {
    unsigned divisor = y;
    if (!HIGH(y)) {
        unsigned rest = HIGH(x) % divisor;
        return JOIN(HIGH(x) / divisor, rest ? divide_by_word(rest, x, divisor) : (unsigned)x / divisor);
    }
    /* Dividing by y's leading word alone gives the quotient, or one more. */
    int shift = leading_zeros(HIGH(y));
    unsigned quotient = divide_by_word(HIGH(x >> 1), x >> 1, HIGH(y << shift)) >> (WORD_BITS - 1 - shift);
    if (quotient) quotient--;
    return quotient + (x - quotient * y >= y);
}

Wide __remainder_unsigned(Wide x, Wide y) { return x - __divide_unsigned(x, y) * y; }

long long __divide(long long x, long long y) {
    Wide quotient = __divide_unsigned((int)HIGH(x) < 0 ? -(Wide)x : x, (int)HIGH(y) < 0 ? -(Wide)y : y);
    return (int)HIGH(x ^ y) < 0 ? -quotient : quotient;
}

long long __remainder(long long x, long long y) { return x - (Wide)__divide(x, y) * y; }

/* Arguments descend in memory. A va_list's low bits count the words left before the return address among them. */
int __next_argument(unsigned *list) {
    unsigned left = *list % sizeof(int), address = *list - left;
    *list = address - (left == 1 ? 2 : 1) * sizeof(int) + (left ? left - 1 : 0);
    return *(int *)address;
}

void *memcpy(void *, const void *, unsigned), *memset(void *, int, unsigned);

/* Under these names, a program's own memcpy and memset cannot take their place. */
void __copy(void *to, const void *from, unsigned size) { memcpy(to, from, size); }
void __clear(void *block, unsigned size) { memset(block, 0, size); }
