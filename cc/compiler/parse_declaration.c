/* Parses declarations and function definitions. Each function is compiled as soon as it is parsed. */

Function *function;

int starts_declaration(void) {
    Token *start = token;
    while (accept(K_EXTENSION)) continue;
    attributes();
    int is_declaration = starts_type(token) || looking_at(K_STATIC_ASSERT);
    token = start;
    return is_declaration;
}

/* "_Static_assert" "(" constant ["," string] ")" ";" */
void static_assertion(void) {
    char *at = advance()->at, *reason = "";
    expect('(');
    int holds = !is_zero(constant_expression());
    if (accept(',')) {
        if (token->kind != T_STRING) unexpected("a string");
        reason = token->name->text;
        string_literal();
    }
    if (!holds) fail(at, "static assertion failed: %s", reason);
    expect(')');
    expect(';');
}

static Symbol *declare_function(Specifiers *base, Declarator *declared) {
    if (base->storage >= (scope_depth ? K_STATIC : K_AUTO))
        fail(declared->at, "a function cannot have this storage class");
    Symbol *symbol = declare_linked(declared->name, declared->type, base->storage, declared->at);
    if (!scope_depth && (!base->is_inline || base->storage)) symbol->is_not_only_inline = 1;
    return symbol;
}

static void linked_object(Specifiers *base, Declarator *declared) {
    if (base->storage >= K_AUTO) fail(declared->at, "an object outside a function cannot have this storage class");
    Symbol *symbol = declare_linked(declared->name, declared->type, base->storage, declared->at);
    if (base->storage != K_EXTERN) symbol->is_tentative = 1;
    if (!accept('=')) return;
    if (scope_depth) fail(declared->at, "an extern object cannot be initialized within a function");
    if (symbol->is_defined) fail(declared->at, "redefinition of '%N'", declared->name);
    symbol->is_defined = 1;
    symbol->at = declared->at;
    initialize_static(symbol);
}

/* Returns the code that runs when the declaration is reached, if there is any. */
static Node *local_object(Specifiers *base, Declarator *declared) {
    int is_static = base->storage == K_STATIC;
    Symbol *symbol = is_static ? new_static(declared->name, declared->type, declared->at)
                               : new_symbol(S_LOCAL, declared->name, declared->type, declared->at);
    symbol->is_register = base->storage == K_REGISTER;
    declare(symbol);
    if (accept('=')) {
        if (!is_static) return initialize_local(symbol);
        initialize_static(symbol);
    }
    if (!is_complete(symbol->type)) fail(declared->at, "an object cannot have the type '%T'", symbol->type);
    if (!symbol->type->size_variable) return NULL;
    if (is_static) fail(declared->at, "a static array's length must be constant");
    Node *node = new_node(N_ALLOCATE, void_type, make_size(symbol->type, declared->at), NULL, declared->at);
    node->symbol = symbol;
    symbol->outer_array = function->array;
    function->array = symbol;
    function->has_arrays = 1;
    return node;
}

/* The declarations between an old-style parameter list and the body. */
static void old_style_parameters(void) {
    while (starts_type(token)) {
        Specifiers base;
        Declarator declared;
        specifiers(&base, 1);
        do {
            declarator(base.type, &declared);
            if (!declared.name || !is_in_this_scope(declared.name->symbol))
                fail(declared.at, "this is not a parameter");
            declared.name->symbol->type = parameter_type(declared.type);
        } while (accept(','));
        expect(';');
    }
}

static void function_definition(Specifiers *base, Declarator *declared) {
    Symbol *symbol = declare_function(base, declared);
    Type *type = declared->type;
    if (symbol->is_defined) fail(declared->at, "redefinition of '%N'", declared->name);
    if (type->is_spelled_elsewhere) fail(declared->at, "a function's definition must spell out its parameters");
    if (type->base->kind != TY_VOID && !is_complete(type->base))
        fail(declared->at, "a function cannot return '%T'", type->base);
    symbol->is_defined = 1;
    symbol->at = declared->at;
    function = allocate_briefly(sizeof(Function));
    function->symbol = symbol;
    function->type = type;
    enter_scope();
    for (int i = 0; i < type->parameters.count; i++) {
        Symbol *each = type->parameters.items[i];
        if (each->name) bind(each);
    }
    for (int i = 0; i < type->other_names.count; i++) bind(type->other_names.items[i]);
    pending_sizes = type->parameter_sizes;
    if (!type->has_prototype) old_style_parameters();
    for (int i = 0; i < type->parameters.count; i++) {
        Symbol *each = type->parameters.items[i];
        if (!is_complete(each->type)) fail(each->at, "a parameter cannot have the type '%T'", each->type);
    }
    Node *sizes = after_pending_sizes(NULL);
    function->body = new_node(N_BLOCK, void_type, sizes, function_body(), declared->at);
    leave_scope();
    lower_function();
    optimize();
    int used_registers = allocate_registers();
    remove_idle_moves();
    emit_function(used_registers);
    function = NULL;
}

static Node *declared_name(Specifiers *base, Declarator *declared) {
    if (!declared->name) unexpected("a name");
    if (base->storage == K_TYPEDEF) {
        if (declared->type->kind == TY_FUNCTION) declared->type->is_spelled_elsewhere = 1;
        declare(new_symbol(S_TYPEDEF, declared->name, declared->type, declared->at));
    } else if (declared->type->kind == TY_FUNCTION) {
        if (looking_at('{')) fail(declared->at, "a function cannot be defined here");
        declare_function(base, declared)->type->is_spelled_elsewhere = 1;
    } else if (scope_depth && base->storage != K_EXTERN) {
        return local_object(base, declared);
    } else {
        if (is_variably_modified(declared->type)) fail(declared->at, "an extern array's length must be constant");
        linked_object(base, declared);
    }
    return NULL;
}

/* declaration: specifiers [declarator ["=" initializer] {"," ...}] ";" | specifiers declarator body */
Node *declaration(void) {
    Specifiers base;
    Declarator declared;
    while (accept(K_EXTENSION)) continue;
    if (looking_at(K_STATIC_ASSERT)) {
        static_assertion();
        return NULL;
    }
    Node *block = new_node(N_BLOCK, void_type, NULL, NULL, token->at), *tail = NULL;
    if (!starts_type(token) && !is_identifier(token)) unexpected("a declaration");
    specifiers(&base, 1);
    if (accept(';')) return after_pending_sizes(block);
    declarator(base.type, &declared);
    int has_body =
        looking_at('{') || (!declared.type->has_prototype && declared.type->parameters.count && starts_type(token));
    if (has_body && declared.name && declared.type->kind == TY_FUNCTION && !scope_depth && base.storage != K_TYPEDEF) {
        function_definition(&base, &declared);
        return NULL;
    }
    for (;; declarator(base.type, &declared)) {
        add_statement(block, &tail, after_pending_sizes(NULL));
        add_statement(block, &tail, declared_name(&base, &declared));
        if (!accept(',')) break;
    }
    expect(';');
    return block;
}

void translation_unit(Token *tokens) {
    for (token = tokens; token->kind != T_END; release_brief_memory())
        if (!accept(';')) declaration();
    emit_data();
}
