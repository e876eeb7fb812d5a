/* Arithmetic on unsigned integers. */

static Int int_add(Int a, Int b) { return a + b; }

static Int int_multiply(Int a, Int b) { return a * b; }

static Int int_abs(Int n) { return n; }

static Int int_modulo(Int a, Int b) {
    if (b == 0) fail_to_divide("division by zero");
    return a % b;
}

static Int int_divide(Int a, Int b) {
    if (b == 0) fail_to_divide("division by zero");
    return a / b;
}

static Int int_shift_left(Int n, Int distance) {
    require(distance < 64);
    return distance < 8 * sizeof n ? n << distance : 0;
}

static Int int_shift_right(Int n, Int distance) {
    require(distance < 64);
    return distance < 8 * sizeof n ? n >> distance : 0;
}

/* As a position or a count, which is signed. */
static int64_t saturated(uint64_t n) { return n > INT64_MAX ? INT64_MAX : (int64_t)n; }
