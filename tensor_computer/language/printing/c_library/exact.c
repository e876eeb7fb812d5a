/* Arithmetic on int64_t that fails where a result does not fit. INT64_MIN does not, so that negation is always safe. */

static Int fitting(Int n) {
    if (n == INT64_MIN) fail("an integer needs more than 64 bits");
    return n;
}

static Int int_add(Int a, Int b) {
    Int sum = (uint64_t)a + (uint64_t)b;
    return fitting(((a ^ sum) & (b ^ sum)) < 0 ? INT64_MIN : sum);
}

static Int int_subtract(Int a, Int b) { return int_add(a, -b); }

static Int int_abs(Int n) { return n < 0 ? -n : n; }

static Int int_multiply(Int a, Int b) {
    if (a == (int32_t)a && b == (int32_t)b) return a * b;
    return fitting(a == 0 || int_abs(b) <= INT64_MAX / int_abs(a) ? a * b : INT64_MIN);
}

/* With the sign of b, as in Python. */
static Int int_modulo(Int a, Int b) {
    if (b == 0) fail_to_divide("division by zero");
    Int rest = a == (int32_t)a && b == (int32_t)b && b > 0 ? (int32_t)a % (int32_t)b : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* Rounding down, as in Python. */
static Int int_divide(Int a, Int b) {
    if (b == 0) fail_to_divide("division by zero");
    Int quotient = a == (int32_t)a && b == (int32_t)b && b > 0 ? (int32_t)a / (int32_t)b : a / b;
    return quotient - ((a < 0) != (b < 0) && quotient * b != a);
}

static Int int_shift_left(Int n, Int distance) {
    require(distance >= 0 && distance < 64);
    Int shifted = (uint64_t)n << distance;
    return fitting(shifted >> distance == n ? shifted : INT64_MIN);
}

static Int int_shift_right(Int n, Int distance) {
    require(distance >= 0 && distance < 64);
    return n >> distance;
}
