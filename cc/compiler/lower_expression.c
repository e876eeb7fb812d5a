/* Lowers expressions. A value narrower than a word is always held extended as its type says. */

char *lowering_at;

/* How many registers pass a value. A struct goes by address. */
int words_in(Type *type) { return type->kind == TY_VOID ? 0 : 1 + is_wide(type); }

Operand *number_operand(Wide *value, Type *type) {
    return is_wide(type) ? pair(constant(value->low), constant(value->high)) : constant(value->low);
}

/* -1 unless the operand is a power of two. */
static int exact_logarithm(Operand *operand) {
    unsigned value = operand->value;
    int logarithm = 0;
    if (!is_number(operand) || !value || value & (value - 1)) return -1;
    while (value >>= 1) logarithm++;
    return logarithm;
}

Operand *arithmetic(int kind, Type *type, Operand *a, Operand *b) {
    if (is_wide(type)) return wide_arithmetic(kind, type->is_unsigned, a, b);
    if (kind == N_MULTIPLY && is_number(a) && !is_number(b)) return arithmetic(kind, type, b, a);
    int shift = exact_logarithm(b);
    if (kind == N_MULTIPLY && shift >= 0) return compute_with(OP_SHL, a, shift);
    if (!type->is_unsigned) return compute(kind, a, b);
    if (kind == N_DIVIDE) return shift >= 0 ? compute_with(OP_SHR, a, shift) : compute(OP_DIVU, a, b);
    if (kind == N_REMAINDER) return shift >= 0 ? compute_with(OP_AND, a, b->value - 1u) : compute(OP_REMU, a, b);
    return compute(kind == N_SHIFT_RIGHT ? OP_SHR : kind, a, b);
}

static Operand *narrowed(Operand *word, int bits, int is_unsigned) {
    if (is_unsigned && bits < WORD_BITS) return compute_with(OP_AND, word, (1u << bits) - 1);
    return compute_with(OP_SRA, compute_with(OP_SHL, word, WORD_BITS - bits), WORD_BITS - bits);
}

static Operand *extended(Operand *word, int is_unsigned) {
    return pair(word, is_unsigned ? constant(0) : compute_with(OP_SRA, word, WORD_BITS - 1));
}

Operand *convert(Operand *value, Type *from, Type *to) {
    if (!is_scalar(to) || is_idle_conversion(from, to)) return value;
    int bits = value_bits(to);
    if (bits > WORD_BITS) {
        if (!is_wide(from)) value = extended(value, from->is_unsigned);
        return pair(value->low, narrowed(value->high, bits - WORD_BITS, to->is_unsigned));
    }
    value = narrowed(is_wide(from) ? value->low : value, bits, to->is_unsigned);
    return is_wide(to) ? extended(value, to->is_unsigned) : value;
}

static int opposite_comparison(int kind) { return N_EQUAL + ((kind - N_EQUAL) ^ 1); }

void compare_and_jump(int kind, Type *type, Operand *a, Operand *b, Instruction *label) {
    if (kind >= N_GREATER && (type->is_unsigned || is_wide(type))) {
        compare_and_jump(kind == N_GREATER ? N_LESS : N_GREATER_EQUAL, type, b, a, label);
        return;
    }
    int op = kind >= N_LESS && type->is_unsigned ? OP_JLTU + kind - N_LESS : OP_JEQ + kind - N_EQUAL;
    if (is_wide(type)) wide_jump_if(op, a, b, label);
    else jump_if(op, a, b, label);
}

/* Jumps to the label if the condition's truth is `sense`. */
void branch(Node *condition, int sense, Instruction *label) {
    condition = without_idle_casts(condition);
    int kind = condition->kind;
    Node *left = condition->left, *right = condition->right;
    if (kind == N_LOGICAL_AND || kind == N_LOGICAL_OR) {
        int decides = kind == N_LOGICAL_OR;
        Instruction *end = new_label();
        branch(left, decides, decides == sense ? label : end);
        branch(right, sense, label);
        place_label(end);
    } else if (kind == N_COMMA) {
        lower_statement(left);
        branch(right, sense, label);
    } else if ((kind == N_EQUAL || kind == N_NOT_EQUAL) && is_zero(right)) {
        branch(left, sense == (kind == N_NOT_EQUAL), label);
    } else if (is_comparison(kind)) {
        Operand *a = lower(left);
        compare_and_jump(sense ? kind : opposite_comparison(kind), left->type, a, lower(right), label);
    } else {
        Operand *zero = convert(constant(0), int_type, condition->type);
        compare_and_jump(sense ? N_NOT_EQUAL : N_EQUAL, condition->type, lower(condition), zero, label);
    }
}

static Operand *truth_by_branching(Node *node) {
    Operand *truth = copied(constant(0));
    Instruction *end = new_label();
    branch(node, 0, end);
    move(truth, constant(1));
    place_label(end);
    return truth;
}

static Operand *comparison(Node *node) {
    Type *type = node->left->type;
    int kind = node->kind;
    if (is_wide(type) && kind >= N_LESS) return truth_by_branching(node);
    Operand *a = lower(node->left), *b = lower(node->right);
    if (kind < N_LESS) {
        Operand *difference = arithmetic(N_XOR, type, a, b);
        if (is_wide(type)) difference = compute(OP_OR, difference->low, difference->high);
        return kind == N_EQUAL ? compute_with(OP_SLTU, difference, 1) : compute(OP_SLTU, constant(0), difference);
    }
    int op = type->is_unsigned ? OP_SLTU : OP_SLT;
    Operand *less = kind < N_GREATER ? compute(op, a, b) : compute(op, b, a);
    return kind == N_LESS || kind == N_GREATER ? less : compute_with(OP_XOR, less, 1);
}

static Operand *choice(Node *node) {
    Instruction *otherwise = new_label(), *end = new_label();
    Operand *result = node->type->kind == TY_VOID ? NULL : new_registers(node->type);
    branch(node->left, 0, otherwise);
    if (result) move(result, lower(node->right));
    else lower_statement(node->right);
    jump(end);
    place_label(otherwise);
    if (result) move(result, lower(node->third));
    else lower_statement(node->third);
    place_label(end);
    return result;
}

/* Stores the value of `source`, whose last narrowing a store to memory does by itself. */
static Operand *assign(Place *place, Node *source, Operand *value) {
    if (!is_scalar(place->type)) {
        place->type = qualified(place->type, source->type->qualifiers & UNALIGNED);
        settle(place);
        store(place, value);
        return load(place);
    }
    Operand *result = convert(value, source->type, place->type);
    store(place, place->registers || is_wide(source->type) || is_wide(place->type) ? result : value);
    return result;
}

static Operand *assignment(Node *node) {
    Place place;
    Node *source = node->right;
    if (source->kind == N_CAST && source->type == node->type) source = source->left;
    Operand *value = lower(source);
    find_place(node->left, &place);
    return assign(&place, source, value);
}

/* The operand comes first, so that a call within it cannot fall between the load and the store. */
static Operand *update(Node *node) {
    Place place;
    Node *source = node->third->kind == N_CAST ? node->third->left : node->third;
    lower(node->right);
    find_place(node->left->left, &place);
    Operand *old = node->left->result = load(&place);
    if (node->kind == N_POSTFIX && place.registers) old = copied(old);
    Operand *result = assign(&place, source, lower(source));
    return node->kind == N_POSTFIX ? old : result;
}

/* A struct is passed as the address of a copy, and returned through an address passed first. */
static Operand *function_call(Node *node) {
    int count = 1;
    for (Node *argument = node->right; argument; argument = argument->next) count += words_in(argument->type);
    Operand **words = allocate_briefly(count * sizeof(Operand *)), *callee = lower(node->left);
    Operand *returned = node->type->kind == TY_RECORD ? new_frame_space(size_of(node->type)) : NULL;
    count = add_words(words, 0, returned);
    for (Node *argument = node->right; argument; argument = argument->next) {
        Operand *value = lower(argument);
        if (argument->type->kind == TY_RECORD) {
            Place copy;
            place_at(new_frame_space(size_of(argument->type)), argument->type, &copy);
            value = assign(&copy, argument, value);
        }
        count = add_words(words, count, value);
    }
    Operand *result = call(callee, words, count, returned ? 0 : words_in(node->type));
    return returned ? returned : result;
}

static Operand *machine_operation(Node *node) {
    Operand *a = node->left ? lower(node->left) : NULL, *b = node->right ? lower(node->right) : NULL;
    Operand *result = node->type->kind == TY_VOID ? NULL : new_register();
    if (node->value.low == OP_HALT) {
        move(machine_registers[R0], a);
        add_instruction(OP_HALT, NULL, NULL, NULL)->count = 1;
    } else {
        add_instruction(node->value.low, result, a, b);
    }
    return result;
}

static Operand *next_variadic_argument(Node *node) {
    Operand *list = lower(node->left), *word = call_runtime("__next_argument", list, NULL, NULL, 1);
    if (is_wide(node->type)) return pair(word, call_runtime("__next_argument", list, NULL, NULL, 1));
    return convert(word, int_type, node->type);
}

/* Returns the value, which may be a variable's own registers; for void, anything. */
Operand *lower(Node *node) {
    Place place;
    lowering_at = node->at;
    if (node->kind < N_EQUAL) {
        Operand *a = lower(node->left);
        return arithmetic(node->kind, node->type, a, lower(node->right));
    }
    if (is_comparison(node->kind)) return comparison(node);
    switch (node->kind) {
    case N_LOGICAL_AND:
    case N_LOGICAL_OR: return truth_by_branching(node);
    case N_NUMBER: return number_operand(&node->value, node->type);
    case N_ADDRESS: return compute_with(OP_ADD, home_of(node->symbol), node->value.low);
    case N_VARIABLE:
    case N_DEREFERENCE: find_place(node, &place); return load(&place);
    case N_LOCATION: return lower(node->left);
    case N_CAST: return convert(lower(node->left), node->left->type, node->type);
    case N_COMMA: lower_statement(node->left); return lower(node->right);
    case N_CONDITIONAL: return choice(node);
    case N_ASSIGN: return assignment(node);
    case N_UPDATE:
    case N_POSTFIX: return update(node);
    case N_ONCE: return node->result ? node->result : (node->result = lower(node->left));
    case N_CALL: return function_call(node);
    case N_CLEAR: clear_memory(lower(node->left), node->value.low); return NULL;
    case N_MACHINE: return machine_operation(node);
    case N_VA_START: return first_variadic_argument();
    case N_VA_ARG: return next_variadic_argument(node);
    case N_BLOCK:
        for (Node *each = node->left; each; each = each->next) lower_statement(each);
        return node->right ? lower(node->right) : NULL;
    default: lower_statement(node); return NULL;
    }
}
