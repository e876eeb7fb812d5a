/* Operations on integers, whether they are exact or wrap. `../c_helpers.py` says how these files are read. */

static void require(bool condition) {
    if (!condition) fail("an operation is undefined for these values");
}

static Int int_min(Int a, Int b) { return a < b ? a : b; }

static Int int_max(Int a, Int b) { return a > b ? a : b; }

static bool int_equal(Int a, Int b) { return a == b; }

static bool int_less(Int a, Int b) { return a < b; }

static bool bool_equal(bool a, bool b) { return a == b; }

static bool bool_less(bool a, bool b) { return a < b; }

static Int int_divide_up(Int a, Int b) {
    require(b > 0);
    return int_divide(a, b) + (int_modulo(a, b) != 0);
}

/* The nearest integer to a / b, with halves away from zero. */
static Int int_divide_half_up(Int a, Int b) {
    require(b > 0);
    Int rest = int_modulo(a, b);
    return int_divide(a, b) + (a > 0 ? rest >= b - rest : rest > b - rest);
}

/* The nearest integer to a / b, with halves to the even one. */
static Int int_divide_half_even(Int a, Int b) {
    require(b > 0);
    Int quotient = int_divide(a, b), rest = int_modulo(a, b);
    return quotient + (rest > b - rest || (rest == b - rest && (quotient & 1)));
}

static Int int_power(Int base, Int exponent) {
    require(int_abs(exponent) == exponent && (exponent < 64 || int_abs(base) < 2));
    if (exponent >= 64) exponent = 2 + (exponent & 1);
    Int power = 1;
    for (; exponent > 0; exponent--) power = int_multiply(power, base);
    return power;
}

static Int int_gcd(Int a, Int b) {
    while (b != 0) {
        Int rest = a % b;
        a = b;
        b = rest;
    }
    return int_abs(a);
}

static Int int_isqrt(Int n) {
    require(int_abs(n) == n);
    uint64_t root = 0;
    for (uint64_t bit = 1u << 31; bit; bit >>= 1) {
        if ((root | bit) * (root | bit) <= (uint64_t)n) root |= bit;
    }
    return root;
}

static Int int_factorial(Int n) {
    require((uint64_t)n <= 20);
    Int product = 1;
    for (; n > 1; n--) product *= n;
    return product;
}

/* The denominator is cancelled first, so that nothing overflows unless the result does. */
static Int int_binomial(Int n, Int k) {
    require(int_abs(n) == n && int_abs(k) == k);
    if (k > n) return 0;
    k = int_min(k, n - k);
    require(k < 64);
    Int factors[64], product = 1;
    for (int i = 0; i < (int)k; i++) {
        factors[i] = n - i;
        Int divisor = i + 1;
        for (int j = 0; divisor > 1; j++) {
            Int common = int_gcd(factors[j], divisor);
            factors[j] /= common;
            divisor /= common;
        }
    }
    for (int i = 0; i < (int)k; i++) product = int_multiply(product, factors[i]);
    return product;
}

/* The smallest divisor of n from `first` on, by trial division. */
static Int smallest_divisor(Int n, Int first) {
    require(n > 0 && (uint64_t)n >> 40 == 0);
    for (Int divisor = first, last = int_isqrt(n); divisor <= last; divisor++) {
        if (int_modulo(n, divisor) == 0) return divisor;
    }
    return n;
}

static bool int_is_prime(Int n) { return n > 1 && smallest_divisor(n, 2) == n; }

static IntList int_prime_factors(Int n) {
    IntList factors = {0};
    for (Int factor = smallest_divisor(n, 2); n > 1; factor = smallest_divisor(n, factor)) {
        int_list_append(&factors, factor);
        n /= factor;
    }
    return factors;
}

static IntList int_divisors(Int n) {
    IntList divisors = {0};
    for (Int divisor = smallest_divisor(n, 1); divisor < n; divisor = smallest_divisor(n, divisor + 1)) {
        int_list_append(&divisors, divisor);
    }
    if (n == 1) int_list_append(&divisors, 1);
    for (int i = divisors.length - 1; i >= 0; i--) {
        if (n / divisors.items[i] != divisors.items[i]) int_list_append(&divisors, n / divisors.items[i]);
    }
    return divisors;
}

/* The highest first. */
static IntList int_digits(Int n, Int base) {
    require(int_abs(n) == n && base > 1);
    IntList digits = {0};
    do {
        int_list_append(&digits, int_modulo(n, base));
        n = int_divide(n, base);
    } while (n > 0);
    return int_list_reverse(digits);
}

static Int int_bit_count(Int n) {
    int count = 0;
    for (n = int_abs(n); n; n &= n - 1) count++;
    return count;
}

static Int int_bit_length(Int n) {
    int length = 0;
    for (n = int_abs(n); n; n >>= 1) length++;
    return length;
}

typedef struct { int year, month, day; } Date;

/* Day 1 is 0001-01-01. The years are counted from March, so that a leap day comes last. */
static Date date_of(int64_t ordinal) {
    require(ordinal >= 1 && ordinal <= 3652059);
    int quarters = 4 * ((int)ordinal + 305) + 3, century = quarters / 146097;
    quarters = quarters % 146097 | 3;
    int year = 100 * century + quarters / 1461, fifths = 5 * (quarters % 1461 / 4) + 2, month = fifths / 153;
    return (Date){year + month / 10, (month + 2) % 12 + 1, fifths % 153 / 5 + 1};
}

static Int int_year(Int ordinal) { return date_of(ordinal).year; }

static Int int_month(Int ordinal) { return date_of(ordinal).month; }

static Int int_day(Int ordinal) { return date_of(ordinal).day; }

/* Monday is 0. */
static Int int_weekday(Int ordinal) {
    require(ordinal >= 1 && ordinal <= 3652059);
    return ((int)ordinal + 6) % 7;
}
