/* Folds constants as the tree is built. A constant is an N_NUMBER, or an N_ADDRESS with an offset. */

int is_comparison(int kind) { return kind >= N_EQUAL && kind <= N_LESS_EQUAL; }

int is_zero(Node *node) { return node->kind == N_NUMBER && wide_is_zero(&node->value); }

/* Wraps a value to a type's width, and extends it again. */
void normalize(Wide *value, Type *type) {
    int spare = 2 * WORD_BITS - value_bits(type);
    if (spare == WORD_BITS) {
        value->high = type->is_unsigned ? 0 : (int)value->low >> (WORD_BITS - 1);
    } else {
        wide_shift_left(value, spare);
        wide_shift_right(value, spare, type->is_unsigned);
    }
}

/* Whether converting a scalar leaves its registers as they are. */
int is_idle_conversion(Type *from, Type *to) {
    if (!is_scalar(from) || !is_scalar(to) || is_wide(from) != is_wide(to)) return 0;
    int bits = value_bits(to);
    if (bits == WORD_BITS * (1 + is_wide(to)) || to->kind == TY_BOOL) return 1;
    return from->is_unsigned == to->is_unsigned ? value_bits(from) <= bits
                                                : from->is_unsigned && value_bits(from) < bits;
}

Node *without_idle_casts(Node *node) {
    while (node->kind == N_CAST && is_idle_conversion(node->left->type, node->type)) node = node->left;
    return node;
}

/* Turns `node` into a constant of its own type. */
static Node *become_constant(Node *node, Node *like) {
    node->kind = like->kind;
    node->symbol = like->symbol;
    wide_set(&node->value, like->value.low, like->value.high);
    normalize(&node->value, node->type);
    node->left = node->right = NULL;
    node->depth = 0;
    return node;
}

static Node *become_truth(Node *node, int truth) {
    return become_constant(node, make_number(int_type, truth, node->at));
}

static int compare_constants(int kind, Wide *a, Wide *b, int is_unsigned) {
    int less = wide_less(a, b, is_unsigned), greater = wide_less(b, a, is_unsigned);
    int holds = kind < N_LESS ? !less && !greater : kind < N_GREATER ? less : greater;
    return holds ^ ((kind - N_EQUAL) & 1);
}

static Node *fold_numbers(Node *node) {
    Wide *x = &node->value, *y = &node->right->value;
    int is_unsigned = node->left->type->is_unsigned, count = y->low & (8 * size_of(node->type) - 1);
    if (is_comparison(node->kind))
        return become_truth(node, compare_constants(node->kind, &node->left->value, y, is_unsigned));
    if ((node->kind == N_DIVIDE || node->kind == N_REMAINDER) && wide_is_zero(y)) return node;
    wide_set(x, node->left->value.low, node->left->value.high);
    switch (node->kind) {
    case N_ADD: wide_add(x, y); break;
    case N_SUBTRACT: wide_subtract(x, y); break;
    case N_MULTIPLY: wide_multiply(x, y); break;
    case N_AND: wide_set(x, x->low & y->low, x->high & y->high); break;
    case N_OR: wide_set(x, x->low | y->low, x->high | y->high); break;
    case N_XOR: wide_set(x, x->low ^ y->low, x->high ^ y->high); break;
    case N_SHIFT_LEFT: wide_shift_left(x, count); break;
    case N_SHIFT_RIGHT: wide_shift_right(x, count, is_unsigned); break;
    default: wide_divide(x, y, is_unsigned, node->kind == N_REMAINDER);
    }
    node->kind = N_NUMBER;
    return become_constant(node, node);
}

/* Gathers a constant offset into an address, or into the constant of an inner sum. */
static Node *fold_offset(Node *node) {
    Node *inner = without_idle_casts(node->left);
    unsigned offset = node->kind == N_ADD ? node->right->value.low : -node->right->value.low;
    if (inner->kind == N_ADDRESS) {
        become_constant(node, inner)->value.low += offset;
    } else if (inner->kind == N_ADD && (inner->left->kind == N_ADDRESS || inner->right->kind == N_NUMBER)) {
        int is_left = inner->left->kind == N_ADDRESS;
        Node *moved = become_constant(make_number(node->type, 0, node->at), is_left ? inner->left : inner->right);
        moved->value.low += offset;
        normalize(&moved->value, node->type);
        node->kind = N_ADD;
        node->left = is_left ? moved : inner->left;
        node->right = is_left ? inner->right : moved;
    }
    return node;
}

static Node *fold_binary(Node *node) {
    Node *left = node->left, *right = node->right;
    int kind = node->kind;
    if (left->kind == N_NUMBER && right->kind == N_NUMBER) return fold_numbers(node);
    if (left->kind == N_ADDRESS && right->kind == N_ADDRESS && left->symbol == right->symbol && kind == N_SUBTRACT)
        return become_constant(node, make_number(int_type, left->value.low - right->value.low, node->at));
    if (left->kind == N_ADDRESS && !left->value.low && is_zero(right) && (kind == N_EQUAL || kind == N_NOT_EQUAL))
        return become_truth(node, kind == N_NOT_EQUAL);
    if (kind == N_ADD && left->kind == N_NUMBER) {
        node->left = right;
        node->right = left;
    }
    return kind <= N_SUBTRACT && node->right->kind == N_NUMBER && !is_wide(node->type) ? fold_offset(node) : node;
}

static Node *fold_logical(Node *node) {
    int decides = node->kind == N_LOGICAL_OR;
    if (node->left->kind != N_NUMBER) return node;
    if (is_zero(node->left) != decides) return become_truth(node, decides);
    return node->right->kind == N_NUMBER ? become_truth(node, !is_zero(node->right)) : node;
}

/* Returns the node, simplified if its operands allow. The result is never an lvalue. */
Node *fold(Node *node) {
    if (node->kind < N_LOGICAL_AND) return fold_binary(node);
    if (node->kind <= N_LOGICAL_OR) return fold_logical(node);
    if (node->kind == N_CONDITIONAL) {
        if (node->left->kind != N_NUMBER) return node;
        node->kind = N_CAST;
        node->left = is_zero(node->left) ? node->third : node->right;
    }
    if (!is_scalar(node->type)) return node;
    int keeps_address = node->left->kind == N_ADDRESS && value_bits(node->type) == WORD_BITS && !is_wide(node->type);
    return node->left->kind == N_NUMBER || keeps_address ? become_constant(node, node->left) : node;
}
