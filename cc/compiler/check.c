/* The type checker. Each function builds one kind of expression, making conversions explicit and folding constants.
 * Members and subscripts become pointer arithmetic, so the only lvalues are variables and dereferences. */

static char *OPERATOR_NAMES[] = {"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", ">=", ">", "<="};

static void deepen(Node *node, Node *child) {
    if (!child || child->depth < node->depth) return;
    node->depth = child->depth + 1;
    if (node->depth > MAX_TREE_DEPTH) fail(node->at, "the expression is more than %d operators deep", MAX_TREE_DEPTH);
}

Node *new_node(int kind, Type *type, Node *left, Node *right, char *at) {
    Node *node = allocate_briefly(sizeof(Node));
    node->kind = kind;
    node->type = type;
    node->left = left;
    node->right = right;
    node->at = at;
    deepen(node, left);
    deepen(node, right);
    return node;
}

void set_third(Node *node, Node *third) {
    node->third = third;
    deepen(node, third);
}

Node *make_number(Type *type, int value, char *at) {
    Node *node = new_node(N_NUMBER, type, NULL, NULL, at);
    wide_set(&node->value, value, value >> (WORD_BITS - 1));
    normalize(&node->value, type);
    return node;
}

Node *make_variable(Symbol *symbol, char *at) {
    Node *node = new_node(N_VARIABLE, symbol->type, NULL, NULL, at);
    node->symbol = symbol;
    node->is_lvalue = 1;
    if (!symbol->first_use) symbol->first_use = at;
    return node;
}

Node *make_size(Type *type, char *at) {
    if (type->size_variable) return make_cast(make_variable(type->size_variable, at), unsigned_type, at);
    if (!is_complete(type) && type->kind != TY_VOID && type->kind != TY_FUNCTION)
        fail(at, "'%T' has no known size", type);
    return make_number(unsigned_type, size_of(type), at);
}

static Node *retyped(Node *node, Type *type) { return fold(new_node(N_CAST, type, node, NULL, node->at)); }

Node *make_address(Node *node, char *at) {
    if (node->type->bit_width) fail(at, "a bit-field has no address");
    Type *type = pointer_to(node->type);
    if (node->kind == N_DEREFERENCE) return retyped(node->left, type);
    if (node->kind != N_VARIABLE) {
        if (node->type->kind != TY_RECORD) fail(at, "only an object or a function has an address");
        return new_node(N_LOCATION, type, node, NULL, at);
    }
    Node *address = new_node(N_ADDRESS, type, NULL, NULL, at);
    address->symbol = node->symbol;
    node->symbol->is_addressed = 1;
    return address;
}

/* An expression used for its value: arrays and functions become pointers. */
Node *value_of(Node *node) {
    Type *type = node->type;
    if (type->kind == TY_ARRAY) return retyped(make_address(node, node->at), pointer_to(type->base));
    if (type->kind == TY_FUNCTION) return make_address(node, node->at);
    if (type->record && !is_complete(type)) fail(node->at, "'%T' is incomplete", type);
    return in_static_initializer && node->kind == N_VARIABLE ? known_value(node) : node;
}

Node *condition_of(Node *node) {
    node = value_of(node);
    if (!is_scalar(node->type)) fail(node->at, "expected a number or a pointer, not '%T'", node->type);
    return node;
}

Node *integer_of(Node *node) {
    if (!is_integer(node->type)) fail(node->at, "expected an integer, not '%T'", node->type);
    return node;
}

Node *converted(Node *node, Type *type) {
    if (node->type == type) return node;
    if (type->kind == TY_BOOL) node = make_binary(N_NOT_EQUAL, node, make_number(int_type, 0, node->at), node->at);
    return retyped(node, type);
}

static int is_null(Node *node) {
    return is_zero(node) && (is_integer(node->type) || node->type->base == void_type);
}

/* Looser than the standard, as gcc's default warnings are: signedness and qualifiers do not count. */
static int point_alike(Type *a, Type *b) {
    a = a->base;
    b = b->base;
    if (a->kind == TY_VOID || b->kind == TY_VOID) return 1;
    if (is_integer(a) && is_integer(b)) return size_of(a) == size_of(b);
    return a->base && b->base && a->kind == b->kind && a->kind != TY_FUNCTION ? point_alike(a, b)
                                                                              : compatible_unqualified(a, b);
}

/* Converts as assignment does. */
Node *assignable(Node *node, Type *type) {
    node = value_of(node);
    Type *from = node->type;
    if (type->kind == TY_RECORD && compatible_unqualified(from, type)) return node;
    if (!is_scalar(from) || !is_scalar(type)) fail(node->at, "cannot convert '%T' to '%T'", from, type);
    if (type->kind == TY_POINTER ? !is_null(node) && (from->kind != TY_POINTER || !point_alike(from, type))
                                 : from->kind == TY_POINTER && type->kind != TY_BOOL)
        warn(node->at, "converting '%T' to '%T' without a cast", from, type);
    return converted(node, type);
}

/* Never an lvalue, even where nothing changes. */
Node *make_cast(Node *node, Type *type, char *at) {
    node = value_of(node);
    type = unqualified(type);
    int is_same_record = type->kind == TY_RECORD && compatible_unqualified(node->type, type);
    if (type->kind != TY_VOID && !is_same_record && !(is_scalar(type) && is_scalar(node->type)))
        fail(at, "cannot cast '%T' to '%T'", node->type, type);
    return node->type == type || is_same_record ? retyped(node, node->type) : converted(node, type);
}

Node *make_dereference(Node *pointer, char *at) {
    pointer = value_of(pointer);
    if (pointer->type->kind != TY_POINTER) fail(at, "expected a pointer, not '%T'", pointer->type);
    Node *node = new_node(N_DEREFERENCE, pointer->type->base, pointer, NULL, at);
    node->is_lvalue = 1;
    return node;
}

/* What lies `offset` bytes into an object. */
Node *make_part(Node *whole, int offset, Type *type, char *at) {
    Node *address = make_address(whole, at);
    Node *sum = new_node(N_ADD, pointer_to(type), address, make_number(int_type, offset, at), at);
    Node *part = make_dereference(fold(sum), at);
    part->is_lvalue = whole->is_lvalue;
    return part;
}

Node *make_member(Node *whole, Name *name, char *at) {
    Type *type = value_of(whole)->type;
    if (type->kind != TY_RECORD) fail(at, "'%T' is not a struct or union, so it has no member '%N'", whole->type, name);
    Member *member = find_member(type->record, name);
    if (!member) fail(at, "'%T' has no member named '%N'", type, name);
    if (member->type->bit_width && type->qualifiers & UNALIGNED)
        fail(at, "bit-fields in a packed struct are not supported");
    Node *part = make_part(whole, member->offset, qualified(member->type, type->qualifiers), at);
    return member->name ? part : make_member(part, name, at);
}

static Node *operation(int kind, Type *type, Node *left, Node *right, char *at) {
    return fold(new_node(kind, type, left, right, at));
}

/* Adds, subtracts or compares where at least one side is a pointer. NULL if that is invalid. */
static Node *pointer_operation(int kind, Node *left, Node *right, char *at) {
    int both = left->type->kind == right->type->kind;
    if (is_comparison(kind)) {
        if (both ? !point_alike(left->type, right->type) : !is_null(left) && !is_null(right))
            warn(at, "comparing '%T' with '%T'", left->type, right->type);
        return operation(kind, int_type, converted(left, unsigned_type), converted(right, unsigned_type), at);
    }
    if (left->type->kind != TY_POINTER) return kind == N_ADD ? pointer_operation(kind, right, left, at) : NULL;
    if (kind > N_SUBTRACT || (both && (kind == N_ADD || !compatible_unqualified(left->type->base, right->type->base))))
        return NULL;
    Node *size = converted(make_size(left->type->base, at), int_type);
    if (both) {
        Node *bytes = operation(kind, int_type, converted(left, int_type), converted(right, int_type), at);
        return operation(N_DIVIDE, int_type, bytes, size, at);
    }
    Node *offset = operation(N_MULTIPLY, int_type, converted(right, int_type), size, at);
    return operation(kind, unqualified(left->type), left, offset, at);
}

Node *make_binary(int kind, Node *left, Node *right, char *at) {
    left = value_of(left);
    right = value_of(right);
    if (kind >= N_LOGICAL_AND) {
        left = condition_of(left);
        return operation(kind, int_type, left, condition_of(right), at);
    }
    if (!is_integer(left->type) || !is_integer(right->type)) {
        Node *node = is_scalar(left->type) && is_scalar(right->type) ? pointer_operation(kind, left, right, at) : NULL;
        if (!node) fail(at, "invalid operands to '%s': '%T' and '%T'", OPERATOR_NAMES[kind], left->type, right->type);
        return node;
    }
    int is_shift = kind == N_SHIFT_LEFT || kind == N_SHIFT_RIGHT;
    Type *type = is_shift ? promoted(left->type) : common_type(left->type, right->type);
    left = converted(left, type);
    right = converted(right, is_shift ? int_type : type);
    return operation(kind, is_comparison(kind) ? int_type : type, left, right, at);
}

static Type *conditional_type(Node *then, Node *otherwise, char *at) {
    Type *a = then->type, *b = otherwise->type;
    if (is_integer(a) && is_integer(b)) return common_type(a, b);
    if (a->kind == TY_VOID || b->kind == TY_VOID) return void_type;
    if (a->kind == TY_RECORD && compatible_unqualified(a, b)) return qualified(a, b->qualifiers & UNALIGNED);
    if (!is_scalar(a) || !is_scalar(b)) fail(at, "the branches have the types '%T' and '%T'", a, b);
    if (a->kind == TY_POINTER && is_null(otherwise)) return a;
    if (b->kind == TY_POINTER && is_null(then)) return b;
    if (a->kind != b->kind || !point_alike(a, b)) warn(at, "the branches have the types '%T' and '%T'", a, b);
    if (a->kind != b->kind) return a->kind == TY_POINTER ? a : b;
    int qualifiers = a->base->qualifiers | b->base->qualifiers;
    return pointer_to(qualified(b->base->kind == TY_VOID ? b->base : a->base, qualifiers));
}

static Node *once(Node *node) {
    return node->kind == N_NUMBER ? node : new_node(N_ONCE, node->type, node, NULL, node->at);
}

/* Without `then`, the condition is also the value. */
Node *make_conditional(Node *condition, Node *then, Node *otherwise, char *at) {
    condition = condition_of(condition);
    if (!then) then = condition = once(condition);
    then = value_of(then);
    otherwise = value_of(otherwise);
    Type *type = conditional_type(then, otherwise, at);
    Node *node = new_node(N_CONDITIONAL, type, condition, converted(then, type), at);
    set_third(node, converted(otherwise, type));
    return fold(node);
}

Node *make_comma(Node *first, Node *second, char *at) {
    first = value_of(first);
    second = value_of(second);
    return new_node(N_COMMA, second->type, first, second, at);
}

static void check_modifiable(Node *target, char *at) {
    Type *type = target->type;
    if (!target->is_lvalue) fail(at, "this is not an lvalue, so it cannot be assigned");
    if (!is_complete(type) || type->kind == TY_ARRAY) fail(at, "cannot assign to '%T'", type);
    if (holds_const(type)) fail(at, "cannot assign to '%T', which is read-only", type);
}

Node *make_assignment(Node *target, Node *value, char *at) {
    check_modifiable(target, at);
    return new_node(N_ASSIGN, target->type, target, assignable(value, target->type), at);
}

Node *make_update(int kind, Node *target, Node *operand, char *at) {
    check_modifiable(target, at);
    operand = once(value_of(operand));
    Node *node = new_node(N_UPDATE, target->type, once(target), operand, at);
    set_third(node, assignable(make_binary(kind, node->left, operand, at), target->type));
    return node;
}

static Node *passed(Node *argument, Type *type, int position) {
    if (type->has_prototype && position < type->parameters.count)
        return assignable(argument, parameter_at(type, position));
    argument = value_of(argument);
    if (argument->type->kind == TY_VOID) fail(argument->at, "an argument cannot be void");
    return is_integer(argument->type) ? converted(argument, promoted(argument->type)) : argument;
}

Node *make_call(Node *callee, Node *arguments, char *at) {
    callee = value_of(callee);
    Type *type = callee->type->base;
    if (!type || type->kind != TY_FUNCTION) fail(at, "'%T' is not a function", callee->type);
    Node *node = new_node(N_CALL, type->base, callee, NULL, at), **tail = &node->right;
    int count = 0, wanted = type->parameters.count;
    for (Node *following; arguments; arguments = following) {
        following = arguments->next;
        *tail = passed(arguments, type, count++);
        deepen(node, *tail);
        tail = &(*tail)->next;
    }
    if (type->has_prototype && (count < wanted || (count > wanted && !type->is_variadic)))
        fail(at, "too %s arguments: the function takes %d, not %d", count < wanted ? "few" : "many", wanted, count);
    return value_of(node);
}
