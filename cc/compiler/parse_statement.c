/* Parses statements. Every break, continue and case becomes a goto or a label. */

typedef struct Switch {
    Node *node;
    Vector cases;
    Symbol *array; /* the innermost variable-length array in scope at the switch */
} Switch;

static Label *break_label, *continue_label;
static Switch *current_switch;
static Vector gotos, named_labels;

static Node *statement(void);

static Label *make_label(void) {
    Label *label = allocate_briefly(sizeof(Label));
    label->instruction = new_label();
    return label;
}

static Label *named_label(Name *name) {
    if (!name->label) {
        name->label = make_label();
        name->label->name = name;
        push(&named_labels, name);
    }
    return name->label;
}

static Node *with_label(int kind, Label *label, char *at) {
    Node *node = new_node(kind, void_type, NULL, NULL, at);
    node->label = label;
    return node;
}

/* Adds to a block whose last statement is `*tail`. */
static void add_statement(Node *block, Node **tail, Node *added) {
    if (!added) return;
    if (*tail) (*tail)->next = added;
    else block->left = added;
    if (added->depth >= block->depth) block->depth = added->depth + 1;
    *tail = added;
}

/* "case" constant ["..." constant] | "default" */
static Node *case_label(void) {
    char *at = token->at;
    if (!current_switch) fail(at, "'%N' is not within a switch", token->name);
    if (current_switch->array != function->array)
        fail(at, "the switch jumps into the scope of a variable-length array");
    Node *node = with_label(N_LABEL, make_label(), at), *owner = current_switch->node;
    if (advance()->name->code == K_DEFAULT) {
        if (owner->label) fail(at, "the switch already has a default");
        owner->label = node->label;
        return node;
    }
    node->left = converted(constant_expression(), owner->left->type);
    node->right = accept(ELLIPSIS) ? converted(constant_expression(), owner->left->type) : node->left;
    if (!wide_less(&node->right->value, &node->left->value, owner->left->type->is_unsigned))
        push(&current_switch->cases, node);
    return node;
}

static int starts_label(void) {
    return looking_at(K_CASE) || looking_at(K_DEFAULT) || (is_identifier(token) && token->next->name->code == ':');
}

/* label: (name | "case" ... | "default") ":" */
static Node *label_definition(void) {
    char *at = token->at;
    Node *node = is_identifier(token) ? with_label(N_LABEL, named_label(advance()->name), at) : case_label();
    if (node->label->is_defined) fail(at, "duplicate label '%N'", node->label->name);
    node->label->is_defined = 1;
    node->label->array = function->array;
    expect(':');
    return node;
}

static Node *parenthesized_condition(void) {
    expect('(');
    Node *condition = condition_of(expression());
    expect(')');
    return condition;
}

/* "if" "(" expression ")" statement ["else" statement] */
static Node *if_statement(char *at) {
    Node *condition = parenthesized_condition();
    Node *node = new_node(N_CONDITIONAL, void_type, condition, statement(), at);
    if (accept(K_ELSE)) set_third(node, statement());
    return node;
}

/* A loop or switch, followed by the label that its breaks go to. */
static Node *breakable(Node *before, Node *node, Label *end) {
    Node *block = new_node(N_BLOCK, void_type, NULL, NULL, node->at), *tail = NULL;
    add_statement(block, &tail, before);
    add_statement(block, &tail, node);
    add_statement(block, &tail, with_label(N_LABEL, end, node->at));
    return block;
}

/* "while" "(" expression ")" statement | "do" statement "while" "(" expression ")" ";"
 * | "for" "(" (declaration | [expression] ";") [expression] ";" [expression] ")" statement */
static Node *loop(int keyword, char *at) {
    Node *start = NULL, *condition = keyword == K_WHILE ? parenthesized_condition() : NULL, *step = NULL;
    if (keyword == K_FOR) {
        expect('(');
        if (starts_declaration()) {
            start = declaration();
        } else {
            if (!looking_at(';')) start = value_of(expression());
            expect(';');
        }
        condition = looking_at(';') ? make_number(int_type, 1, at) : condition_of(expression());
        expect(';');
        if (!looking_at(')')) step = value_of(expression());
        expect(')');
    }
    Label *outer_break = break_label, *outer_continue = continue_label;
    Label *end = break_label = make_label(), *next = continue_label = make_label();
    Node *body = statement();
    break_label = outer_break;
    continue_label = outer_continue;
    if (keyword == K_DO) {
        if (!accept(K_WHILE)) unexpected("'while'");
        condition = parenthesized_condition();
        expect(';');
    }
    Node *node = new_node(N_LOOP, void_type, condition, body, at);
    set_third(node, step);
    node->label = next;
    node->value.low = keyword != K_DO;
    return breakable(start, node, end);
}

static int case_precedes(void *first, void *second) {
    Node *a = ((Node *)first)->left, *b = ((Node *)second)->left;
    return wide_less(&a->value, &b->value, a->type->is_unsigned);
}

/* "switch" "(" expression ")" statement */
static Node *switch_statement(char *at) {
    Switch *outer = current_switch, *inner = allocate_briefly(sizeof(Switch));
    Label *outer_break = break_label, *end = make_label();
    Node *selector = integer_of(parenthesized_condition());
    inner->node = new_node(N_SWITCH, void_type, converted(selector, promoted(selector->type)), NULL, at);
    inner->array = function->array;
    current_switch = inner;
    break_label = end;
    Node *node = new_node(N_SWITCH, void_type, inner->node->left, statement(), at);
    current_switch = outer;
    break_label = outer_break;
    node->label = inner->node->label ? inner->node->label : end;
    sort(&inner->cases, case_precedes);
    for (int i = inner->cases.count - 1; i >= 0; i--) {
        Node *each = inner->cases.items[i];
        if (node->third && !wide_less(&each->right->value, &node->third->left->value, node->left->type->is_unsigned))
            fail(node->third->at, "duplicate case value");
        each->third = node->third;
        node->third = each;
    }
    return breakable(NULL, node, end);
}

/* "return" [expression] */
static Node *return_statement(char *at) {
    Type *type = function->type->base;
    Node *value = looking_at(';') ? NULL : value_of(expression());
    if (type->kind == TY_VOID && value && value->type->kind != TY_VOID) warn(at, "a void function returns a value");
    if (type->kind != TY_VOID && !value) warn(at, "'return' needs a value in this function");
    if (value) value = type->kind == TY_VOID ? converted(value, type) : assignable(value, type);
    return new_node(N_RETURN, void_type, value, NULL, at);
}

/* A statement that ends in ';'. */
static Node *simple_statement(char *at) {
    Node *node = NULL;
    if (accept(K_RETURN)) {
        node = return_statement(at);
    } else if (accept(K_GOTO)) {
        if (looking_at('*')) fail(at, "computed goto is not supported");
        node = with_label(N_GOTO, named_label(identifier()), at);
        node->symbol = function->array;
        push(&gotos, node);
    } else if (looking_at(K_BREAK) || looking_at(K_CONTINUE)) {
        Label *target = looking_at(K_BREAK) ? break_label : continue_label;
        if (!target) fail(at, "'%N' is not within a loop%s", token->name, looking_at(K_BREAK) ? " or switch" : "");
        node = with_label(N_GOTO, target, advance()->at);
    } else if (!looking_at(';')) {
        if (is_identifier(token) && !token->name->symbol && is_identifier(token->next))
            fail(at, "unknown type name '%N'", token->name);
        node = value_of(expression());
    }
    expect(';');
    return node ? node : new_node(N_BLOCK, void_type, NULL, NULL, at);
}

/* statement: {label} (compound | if | loop | switch | jump | [expression] ";") */
static Node *statement(void) {
    char *at = token->at;
    int code = token->name->code;
    Symbol *array = function->array;
    Node *node, *tail = NULL;
    nest(at);
    enter_scope();
    if (starts_label()) {
        node = new_node(N_BLOCK, void_type, NULL, NULL, at);
        while (starts_label()) add_statement(node, &tail, label_definition());
        add_statement(node, &tail, statement());
    } else if (code == '{') {
        node = compound_statement(0);
    } else if (accept(K_IF)) {
        node = if_statement(at);
    } else if (accept(K_WHILE) || accept(K_DO) || accept(K_FOR)) {
        node = loop(code, at);
    } else if (accept(K_SWITCH)) {
        node = switch_statement(at);
    } else {
        attributes();
        node = simple_statement(at);
    }
    leave_scope();
    unnest();
    function->array = array;
    return node;
}

/* block_items: "{" {label | declaration | statement} "}". A statement expression's last gives its value. */
static Node *block_items(int is_expression) {
    Node *block = new_node(N_BLOCK, void_type, NULL, NULL, token->at), *tail = NULL;
    expect('{');
    while (!accept('}')) {
        if (token->kind == T_END) unexpected("'}'");
        Node *item = starts_label() ? label_definition() : starts_declaration() ? declaration() : statement();
        if (is_expression && looking_at('}') && item && item->type->kind != TY_VOID) {
            Node *statements = block;
            block = new_node(N_BLOCK, item->type, statements, item, block->at);
        } else {
            add_statement(block, &tail, item);
        }
    }
    return block;
}

Node *compound_statement(int is_expression) {
    Symbol *array = function->array;
    Node *outer_sizes = after_pending_sizes(NULL);
    enter_scope();
    Node *block = block_items(is_expression);
    leave_scope();
    pending_sizes = outer_sizes;
    function->array = array;
    return block;
}

/* The body shares a scope with the parameters. */
Node *function_body(void) {
    Node *body = block_items(0);
    for (int i = 0; i < gotos.count; i++) {
        Node *each = gotos.items[i];
        Symbol *array = each->symbol;
        if (!each->label->is_defined) fail(each->at, "the label '%N' is not defined", each->label->name);
        while (array && array != each->label->array) array = array->outer_array;
        if (array != each->label->array) fail(each->at, "the goto jumps into the scope of a variable-length array");
    }
    while (named_labels.count) ((Name *)named_labels.items[--named_labels.count])->label = NULL;
    gotos.count = 0;
    return body;
}
