/* Reads tokens, and parses expressions. */

Token *token;

static Node *cast_expression(void);

Token *advance(void) {
    Token *current = token;
    if (current->kind != T_END) token = current->next;
    return current;
}

int looking_at(int code) { return token->name->code == code; }

int accept(int code) {
    if (token->name->code != code) return 0;
    token = token->next;
    return 1;
}

void unexpected(char *wanted) {
    if (token->kind == T_END)
        fail(token->at, "expected %s at the end of the %s", wanted, in_condition ? "line" : "file");
    if (token->kind == T_STRAY && strpbrk(token->name->text, "'\"")) fail(token->at, "missing closing quote");
    if (token->kind == T_STRAY) fail(token->at, "stray character in the program");
    if (looking_at(K_UNSUPPORTED)) fail(token->at, "'%N' is not supported", token->name);
    fail(token->at, "expected %s before '%N'", wanted, token->name);
}

void expect(int code) {
    char quoted[sizeof("'x'")];
    if (accept(code)) return;
    memcpy(quoted, "'x'", sizeof(quoted));
    quoted[1] = code;
    unexpected(quoted);
}

int is_identifier(Token *candidate) { return candidate->kind == T_WORD && !candidate->name->code; }

Name *identifier(void) {
    if (!is_identifier(token)) unexpected("a name");
    return advance()->name;
}

static Node *name_expression(void) {
    char *at = token->at;
    Name *name = advance()->name;
    Symbol *symbol = name->symbol;
    if (!symbol) {
        char *builtin = strncmp(name->text, "__builtin_", 10) ? NULL : name->text + 10;
        int in_libc = builtin && (!strcmp(builtin, "popcount") || !strcmp(builtin, "clz") || !strcmp(builtin, "ctz"));
        if (builtin ? !in_libc : !strcmp(name->text, "asm")) fail(at, "'%N' is not supported", name);
        if (!looking_at('(') || !function) fail(at, "'%N' is not declared", name);
        if (!builtin) warn(at, "implicit declaration of function '%N'", name);
        Type *type = name->linked ? name->linked->type : derived_type(TY_FUNCTION, int_type, at);
        symbol = declare_linked(name, type, K_EXTERN, at);
    }
    if (symbol->kind == S_TYPEDEF) fail(at, "expected an expression, but '%N' is a type", name);
    return symbol->kind == S_ENUMERATOR ? make_number(symbol->type, symbol->value, at) : make_variable(symbol, at);
}

/* "_Generic" "(" assignment_expression {"," (type_name | "default") ":" assignment_expression} ")" */
static Node *generic_selection(char *at) {
    Type *selector = unqualified(value_of(assignment_expression())->type);
    Node *chosen = NULL, *fallback = NULL;
    while (accept(',')) {
        char *association = token->at;
        Type *type = accept(K_DEFAULT) ? NULL : type_name();
        expect(':');
        Node *value = assignment_expression();
        if (type && !compatible(type, selector)) continue;
        if (type ? chosen : fallback) fail(association, "_Generic has two associations that match");
        if (type) chosen = value;
        else fallback = value;
    }
    if (!chosen && !fallback) fail(at, "_Generic has no association for '%T'", selector);
    return chosen ? chosen : fallback;
}

/* suffix: "[" expression "]" | "(" arguments ")" | "." name | "->" name | "++" | "--" */
static Node *suffixes(Node *node) {
    for (;;) {
        char *at = token->at;
        if (accept('[')) {
            Node *sum = make_binary(N_ADD, node, expression(), at);
            if (sum->type->kind != TY_POINTER || sum->type->base->kind == TY_FUNCTION)
                fail(at, "only an array or a pointer can be subscripted");
            node = make_dereference(sum, at);
            expect(']');
        } else if (accept('(')) {
            Node *arguments = NULL, **tail = &arguments;
            for (int has_more = !looking_at(')'); has_more; has_more = accept(',')) {
                *tail = assignment_expression();
                tail = &(*tail)->next;
            }
            expect(')');
            node = make_call(node, arguments, node->at);
        } else if (looking_at('.') || looking_at(ARROW)) {
            if (advance()->name->code == ARROW) node = make_dereference(node, at);
            at = token->at;
            node = make_member(node, identifier(), at);
        } else if (looking_at(INCREMENT) || looking_at(DECREMENT)) {
            int kind = advance()->name->code == INCREMENT ? N_ADD : N_SUBTRACT;
            node = make_update(kind, node, make_number(int_type, 1, at), at);
            node->kind = N_POSTFIX;
        } else {
            return node;
        }
    }
}

/* "__builtin_offsetof" "(" type_name "," name {suffix} ")" */
static Node *offset_of(char *at) {
    Node *whole = make_dereference(make_number(pointer_to(type_name()), 0, at), at);
    expect(',');
    return converted(make_address(suffixes(make_member(whole, identifier(), at)), at), unsigned_type);
}

static Node *next_argument(void) {
    expect(',');
    return assignment_expression();
}

/* "__builtin_va_arg" "(" assignment_expression "," type_name ")" */
static Node *variadic_argument(char *at) {
    Node *list = assignable(make_address(assignment_expression(), at), pointer_to(pointer_to(char_type)));
    expect(',');
    Type *type = type_name();
    if (!is_complete(type) || type->kind == TY_ARRAY) fail(at, "an argument cannot have the type '%T'", type);
    return new_node(N_VA_ARG, type, list, NULL, at);
}

static Node *machine_instruction(int op, int operands, char *at) {
    Node *left = operands > 0 ? make_cast(assignment_expression(), int_type, at) : NULL;
    Node *right = operands > 1 ? make_cast(next_argument(), int_type, at) : NULL;
    Node *node = new_node(N_MACHINE, op == OP_IO_READ ? int_type : void_type, left, right, at);
    node->value.low = op;
    return node;
}

/* What follows a builtin's opening parenthesis. */
static Node *builtin(int code, char *at) {
    Node *node;
    switch (code) {
    case K_GENERIC: return generic_selection(at);
    case K_OFFSETOF: return offset_of(at);
    case K_VA_ARG: return variadic_argument(at);
    case K_IO_READ: return machine_instruction(OP_IO_READ, 1, at);
    case K_IO_WRITE: return machine_instruction(OP_IO_WRITE, 2, at);
    case K_GPU_COMMAND: return machine_instruction(OP_GPU_CMD, 2, at);
    case K_GPU_SYNC: return machine_instruction(OP_GPU_SYNC, 0, at);
    case K_HALT: return machine_instruction(OP_HALT, 1, at);
    case K_EXPECT: {
        node = make_cast(assignment_expression(), integer_type(TY_LONG, 0), at);
        Node *expected = next_argument();
        return expected->kind == N_NUMBER ? node : make_comma(expected, node, at);
    }
    default:
        if (!function || !function->type->is_variadic) fail(at, "va_start needs a function with variable arguments");
        node = assignment_expression();
        next_argument();
        return make_assignment(node, new_node(N_VA_START, pointer_to(char_type), NULL, NULL, at), at);
    }
}

static Node *function_name(char *at) {
    Buffer text;
    if (!function) fail(at, "__func__ is not within a function");
    text.text = function->symbol->name->text;
    text.length = function->symbol->name->length;
    return string_object(&text, qualified(char_type, CONST), at);
}

/* primary: literal | name | "(" expression ")" | "(" compound_statement ")" | builtin "(" ... ")" */
static Node *primary(void) {
    char *at = token->at;
    int code = token->name->code;
    Node *node;
    if (token->kind == T_NUMBER) return number_literal();
    if (token->kind == T_CHARACTER) return character_literal();
    if (token->kind == T_STRING) return string_literal();
    if (is_identifier(token)) return name_expression();
    if (accept(K_FUNCTION_NAME)) return function_name(at);
    if (code == K_GENERIC || code >= K_EXPECT) {
        advance();
        expect('(');
        node = builtin(code, at);
    } else {
        if (!accept('(')) unexpected("an expression");
        if (looking_at('{') && !function) fail(at, "a statement expression must be within a function");
        node = looking_at('{') ? compound_statement(1) : expression();
    }
    expect(')');
    return node;
}

static int opens_type(void) { return looking_at('(') && starts_type(token->next); }

static Type *parenthesized_type(void) {
    expect('(');
    Type *type = type_name();
    expect(')');
    return type;
}

/* ("sizeof" | "_Alignof") (unary | "(" type_name ")") */
static Node *size_or_alignment(int code, char *at) {
    Node *outer_sizes = after_pending_sizes(NULL), *operand = NULL;
    Type *type = opens_type() ? parenthesized_type() : NULL;
    if (type && looking_at('{')) operand = suffixes(compound_literal(type, at));
    if (!type) operand = cast_expression();
    if (operand) type = operand->type;
    if (type->bit_width && operand->is_lvalue) fail(at, "a bit-field has no size or alignment");
    Node *result = make_size(type, at);
    if (code == K_ALIGNOF) result = make_number(unsigned_type, alignment_of(type), at);
    else if (type->size_variable) result = operand ? make_comma(operand, result, at) : after_pending_sizes(result);
    pending_sizes = outer_sizes;
    return result;
}

/* "(" type_name ")" cast_expression | "(" type_name ")" initializer {suffix} */
static Node *cast_or_literal(char *at) {
    Node *outer_sizes = after_pending_sizes(NULL);
    Type *type = parenthesized_type();
    Node *sizes = pending_sizes;
    pending_sizes = outer_sizes;
    Node *node = looking_at('{') ? suffixes(compound_literal(type, at)) : make_cast(cast_expression(), type, at);
    return sizes ? make_comma(sizes, node, at) : node;
}

static Node *unary(void) {
    char *at = token->at;
    int code = token->name->code;
    if (opens_type()) return cast_or_literal(at);
    if (accept(K_SIZEOF) || accept(K_ALIGNOF)) return size_or_alignment(code, at);
    if (code == LOGICAL_AND) fail(at, "labels as values are not supported");
    if (code != INCREMENT && code != DECREMENT && code != K_EXTENSION &&
        !(code && code < ARROW && strchr("&*+-~!", code)))
        return suffixes(primary());
    advance();
    Node *operand = cast_expression();
    switch (code) {
    case '&':
        if (!operand->is_lvalue) fail(at, "only an object or a function has an address");
        if (operand->kind == N_VARIABLE && operand->symbol->is_register) fail(at, "a register variable has no address");
        return make_address(operand, at);
    case '*': return make_dereference(operand, at);
    case '+': return make_cast(operand, promoted(integer_of(operand)->type), at);
    case '-': return make_binary(N_SUBTRACT, make_number(int_type, 0, at), integer_of(operand), at);
    case '~': return make_binary(N_XOR, integer_of(operand), make_number(int_type, -1, at), at);
    case '!': return make_binary(N_EQUAL, condition_of(operand), make_number(int_type, 0, at), at);
    case K_EXTENSION: return operand;
    default: return make_update(code == INCREMENT ? N_ADD : N_SUBTRACT, operand, make_number(int_type, 1, at), at);
    }
}

/* cast_expression: a cast, or a unary operator, before another; or primary {suffix} */
static Node *cast_expression(void) {
    nest(token->at);
    Node *node = unary();
    unnest();
    return node;
}

/* By NodeKind: the token of each binary operator, and how tightly it binds. */
static int OPERATOR_CODES[] = {'+', '-', '*', '/', '%', '&', '|', '^', SHIFT_LEFT, SHIFT_RIGHT,
                               EQUAL, NOT_EQUAL, '<', GREATER_EQUAL, '>', LESS_EQUAL, LOGICAL_AND, LOGICAL_OR};
static int PRECEDENCES[] = {9, 9, 10, 10, 10, 5, 3, 4, 8, 8, 6, 6, 7, 7, 7, 7, 2, 1};

/* binary: cast_expression {operator cast_expression}, taking only operators that bind tighter than `floor` */
static Node *binary(int floor) {
    Node *node = cast_expression();
    for (;;) {
        int kind = 0, code = token->name->code;
        if (code == ')' || code == ',' || code == ';') return node;
        while (kind <= N_LOGICAL_OR && OPERATOR_CODES[kind] != code) kind++;
        if (kind > N_LOGICAL_OR || PRECEDENCES[kind] <= floor) return node;
        char *at = advance()->at;
        node = make_binary(kind, node, binary(PRECEDENCES[kind]), at);
    }
}

/* conditional: binary ["?" [expression] ":" conditional] */
static Node *conditional_expression(void) {
    Node *node = binary(0);
    char *at = token->at;
    if (!accept('?')) return node;
    nest(at);
    Node *then = looking_at(':') ? NULL : expression();
    expect(':');
    node = make_conditional(node, then, conditional_expression(), at);
    unnest();
    return node;
}

/* assignment_expression: conditional [("=" | "+=" | ...) assignment_expression] */
Node *assignment_expression(void) {
    Node *target = conditional_expression();
    int code = token->name->code;
    if (code != '=' && (code < ADD_ASSIGN || code > RIGHT_ASSIGN)) return target;
    char *at = advance()->at;
    nest(at);
    Node *value = assignment_expression();
    unnest();
    return code == '=' ? make_assignment(target, value, at) : make_update(N_ADD + code - ADD_ASSIGN, target, value, at);
}

/* expression: assignment_expression {"," assignment_expression} */
Node *expression(void) {
    Node *node = assignment_expression();
    while (looking_at(',')) {
        char *at = advance()->at;
        node = make_comma(node, assignment_expression(), at);
    }
    return node;
}

/* An N_NUMBER of integer type. */
Node *constant_expression(void) {
    char *at = token->at;
    Node *node = conditional_expression();
    if (node->kind != N_NUMBER || !is_integer(node->type)) fail(at, "expected a constant integer expression");
    return node;
}

int int_constant(void) {
    Node *node = constant_expression();
    if ((int)node->value.high != (int)node->value.low >> (WORD_BITS - 1)) fail(node->at, "the constant is too large");
    return node->value.low;
}
