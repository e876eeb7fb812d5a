/* Lowers 64-bit operations to pairs of words. Division, and shifts by a variable, call libc. */

static Operand *wide_sum(int op, Operand *a, Operand *b) {
    Operand *low = compute(op, a->low, b->low);
    Operand *carry = compute(OP_SLTU, op == OP_ADD ? low : a->low, b->low);
    return pair(low, compute(op, compute(op, a->high, b->high), carry));
}

static Operand *wide_product(Operand *a, Operand *b) {
    Operand *high = compute(OP_MULHU, a->low, b->low);
    high = compute(OP_ADD, high, compute(OP_MUL, a->low, b->high));
    high = compute(OP_ADD, high, compute(OP_MUL, a->high, b->low));
    return pair(compute(OP_MUL, a->low, b->low), high);
}

static Operand *wide_shift(int op, Operand *a, int count) {
    if (!count) return a;
    if (count >= WORD_BITS) {
        if (op == OP_SHL) return pair(constant(0), compute_with(op, a->low, count - WORD_BITS));
        Operand *sign = op == OP_SRA ? compute_with(op, a->high, WORD_BITS - 1) : constant(0);
        return pair(compute_with(op, a->high, count - WORD_BITS), sign);
    }
    int up = op == OP_SHL ? count : WORD_BITS - count;
    Operand *middle = compute_with(OP_SHL, a->high, up);
    middle = compute(OP_OR, middle, compute_with(OP_SHR, a->low, WORD_BITS - up));
    return op == OP_SHL ? pair(compute_with(op, a->low, count), middle)
                        : pair(middle, compute_with(op, a->high, count));
}

/* A shift's count is one word. */
Operand *wide_arithmetic(int kind, int is_unsigned, Operand *a, Operand *b) {
    switch (kind) {
    case N_ADD:
    case N_SUBTRACT: return wide_sum(kind, a, b);
    case N_MULTIPLY: return wide_product(a, b);
    case N_DIVIDE: return call_runtime(is_unsigned ? "__divide_unsigned" : "__divide", a, b, NULL, 2);
    case N_REMAINDER: return call_runtime(is_unsigned ? "__remainder_unsigned" : "__remainder", a, b, NULL, 2);
    case N_SHIFT_LEFT:
        return is_number(b) ? wide_shift(OP_SHL, a, b->value & 63) : call_runtime("__shift_left", a, b, NULL, 2);
    case N_SHIFT_RIGHT:
        if (is_number(b)) return wide_shift(is_unsigned ? OP_SHR : OP_SRA, a, b->value & 63);
        return call_runtime(is_unsigned ? "__shift_right_unsigned" : "__shift_right", a, b, NULL, 2);
    default: {
        Operand *low = compute(kind, a->low, b->low);
        return pair(low, compute(kind, a->high, b->high));
    }
    }
}

/* `op` is any conditional jump but OP_JGT and OP_JLE. The low words decide only if the high ones are equal. */
void wide_jump_if(int op, Operand *a, Operand *b, Instruction *label) {
    if (op <= OP_JNE) {
        Operand *differences = wide_arithmetic(N_XOR, 1, a, b);
        jump_if(op, compute(OP_OR, differences->low, differences->high), constant(0), label);
        return;
    }
    Instruction *end = new_label();
    int less = op >= OP_JLTU ? OP_JLTU : OP_JLT, is_opposite = op != less;
    jump_if(less, a->high, b->high, is_opposite ? end : label);
    jump_if(OP_JNE, a->high, b->high, is_opposite ? label : end);
    jump_if(OP_JLTU + is_opposite, a->low, b->low, label);
    place_label(end);
}
