/* 64-bit arithmetic for constants, in pairs of words. Each result replaces x. */

void wide_set(Wide *x, unsigned low, unsigned high) {
    x->low = low;
    x->high = high;
}

int wide_is_zero(Wide *x) { return !(x->low | x->high); }

int wide_less(Wide *x, Wide *y, int is_unsigned) {
    if (x->high == y->high) return x->low < y->low;
    return is_unsigned ? x->high < y->high : (int)x->high < (int)y->high;
}

void wide_add(Wide *x, Wide *y) {
    unsigned low = x->low + y->low;
    wide_set(x, low, x->high + y->high + (low < x->low));
}

void wide_negate(Wide *x) { wide_set(x, -x->low, -x->high - (x->low != 0)); }

void wide_subtract(Wide *x, Wide *y) { wide_set(x, x->low - y->low, x->high - y->high - (x->low < y->low)); }

void wide_multiply(Wide *x, Wide *y) {
    unsigned a = x->low & 0xFFFF, b = x->low >> 16, c = y->low & 0xFFFF, d = y->low >> 16;
    unsigned middle = b * c + (a * c >> 16);
    unsigned carried = b * d + (middle >> 16) + ((a * d + (middle & 0xFFFF)) >> 16);
    wide_set(x, x->low * y->low, carried + x->low * y->high + x->high * y->low);
}

void wide_shift_left(Wide *x, int count) {
    if (count >= WORD_BITS) wide_set(x, 0, x->low << (count - WORD_BITS));
    else if (count) wide_set(x, x->low << count, x->high << count | x->low >> (WORD_BITS - count));
}

void wide_shift_right(Wide *x, int count, int is_unsigned) {
    unsigned sign = is_unsigned ? 0 : (int)x->high >> (WORD_BITS - 1);
    if (count >= WORD_BITS) wide_set(x, x->high, sign);
    count %= WORD_BITS;
    int rest = WORD_BITS - count;
    if (count) wide_set(x, x->low >> count | x->high << rest, x->high >> count | sign << rest);
}

void wide_divide(Wide *x, Wide *y, int is_unsigned, int wants_remainder) {
    int x_is_negative = !is_unsigned && (int)x->high < 0, y_is_negative = !is_unsigned && (int)y->high < 0;
    Wide divisor, remainder;
    wide_set(&divisor, y->low, y->high);
    wide_set(&remainder, 0, 0);
    if (x_is_negative) wide_negate(x);
    if (y_is_negative) wide_negate(&divisor);
    if (!x->high && !divisor.high) {
        remainder.low = x->low % divisor.low;
        x->low /= divisor.low;
    } else {
        for (int bit = 0; bit < 2 * WORD_BITS; bit++) { /* the dividend leaves x as the quotient enters it */
            wide_shift_left(&remainder, 1);
            remainder.low |= x->high >> (WORD_BITS - 1);
            wide_shift_left(x, 1);
            if (wide_less(&remainder, &divisor, 1)) continue;
            wide_subtract(&remainder, &divisor);
            x->low |= 1;
        }
    }
    if (wants_remainder) wide_set(x, remainder.low, remainder.high);
    if (wants_remainder ? x_is_negative : x_is_negative != y_is_negative) wide_negate(x);
}
