/* Lowers statements and whole functions.
 *
 * A frame, from low addresses to high: arguments beyond the fourth word, the last lowest; the return address; locals
 * and spills; saved registers; variable-length arrays. Only a function with such arrays keeps a frame pointer. */

enum { MIN_TABLE_CASES = 5, TABLE_SPARSENESS = 6, MAX_COMPARED_CASES = 3 };

static Operand *returned_struct; /* where the caller wants it */
static int named_words;

static void lower_loop(Node *node) {
    Instruction *top = new_label(), *test = new_label();
    int is_endless = node->left->kind == N_NUMBER && !is_zero(node->left);
    if (node->value.low && !is_endless) jump(test);
    loop_depth++;
    place_label(top);
    lower_statement(node->right);
    place_label(node->label->instruction);
    lower_statement(node->third);
    place_label(test);
    branch(node->left, 1, top);
    loop_depth--;
}

/* The emitter writes the table, since only it knows the labels. */
static void jump_through_table(Operand *selector, Node **cases, int count, Instruction *otherwise) {
    unsigned lowest = cases[0]->left->value.low, length = cases[count - 1]->right->value.low - lowest + 1;
    Symbol *table = new_static(intern_text("table"), NULL, lowering_at);
    Place place;
    selector = compute_with(OP_SUB, selector, lowest);
    jump_if(OP_JGEU, selector, constant(length), otherwise);
    place_at(address_of(table, 0), unsigned_type, &place);
    place.index = arithmetic(N_MULTIPLY, int_type, selector, constant(WORD));
    Instruction *instruction = add_instruction(OP_TABLE, NULL, load(&place), NULL);
    instruction->table = table;
    for (int i = count - 1; length--;) {
        if (length < cases[i]->left->value.low - lowest) i--;
        int is_case = length <= cases[i]->right->value.low - lowest;
        instruction->links = link_to(is_case ? cases[i]->label->instruction : otherwise, instruction->links);
    }
}

/* Chooses among sorted cases: by a table where they are dense, else by halving, and at last one by one. */
static void dispatch(Operand *selector, Type *type, Node **cases, int count, Instruction *otherwise) {
    if (count >= MIN_TABLE_CASES && !is_wide(type) &&
        (cases[count - 1]->right->value.low - cases[0]->left->value.low) / TABLE_SPARSENESS < (unsigned)count) {
        jump_through_table(selector, cases, count, otherwise);
        return;
    }
    if (count > MAX_COMPARED_CASES) {
        Instruction *upper = new_label();
        compare_and_jump(N_GREATER_EQUAL, type, selector, lower(cases[count / 2]->left), upper);
        dispatch(selector, type, cases, count / 2, otherwise);
        place_label(upper);
        dispatch(selector, type, cases + count / 2, count - count / 2, otherwise);
        return;
    }
    for (int i = 0; i < count; i++) {
        int is_range = cases[i]->left != cases[i]->right;
        if (is_range) compare_and_jump(N_LESS, type, selector, lower(cases[i]->left), otherwise);
        compare_and_jump(is_range ? N_LESS_EQUAL : N_EQUAL, type, selector, lower(cases[i]->right),
                         cases[i]->label->instruction);
    }
    jump(otherwise);
}

static void lower_switch(Node *node) {
    int count = 0;
    for (Node *each = node->third; each; each = each->third) count++;
    Node **cases = allocate_briefly(count * sizeof(Node *)), **tail = cases;
    for (Node *each = node->third; each; each = each->third) *tail++ = each;
    dispatch(lower(node->left), node->left->type, cases, count, node->label->instruction);
    lower_statement(node->right);
}

static void return_value(Operand *value, Type *type) {
    int count = value && is_scalar(type) ? words_in(type) : 0;
    if (value && type->kind == TY_RECORD) {
        Place place;
        place_at(returned_struct, type, &place);
        store(&place, value);
    }
    if (count) move(count == 2 ? pair(machine_registers[R0], machine_registers[R1]) : machine_registers[R0], value);
    add_instruction(OP_RETURN, NULL, NULL, NULL)->count = count;
}

static Operand *array_end(Symbol *array) {
    Operand *size = compute_with(OP_ADD, home_of(array->type->size_variable), WORD - 1);
    size = compute_with(OP_AND, size, -WORD);
    return compute(OP_ADD, home_of(array), size);
}

/* An array starts where the one outside it ends, which frees all others, however their scopes were left. */
static void allocate_array(Symbol *array) {
    Operand *start = array->outer_array ? array_end(array->outer_array) : machine_registers[FP];
    move(home_of(array), start);
    move(machine_registers[SP], array_end(array));
}

void lower_statement(Node *node) {
    if (!node) return;
    switch (node->kind) {
    case N_LOOP: lower_loop(node); break;
    case N_SWITCH: lower_switch(node); break;
    case N_LABEL: place_label(node->label->instruction); break;
    case N_GOTO: jump(node->label->instruction); break;
    case N_RETURN:
        return_value(node->left ? lower(node->left) : NULL, node->left ? node->left->type : void_type);
        break;
    case N_ALLOCATE: allocate_array(node->symbol); break;
    default: lower(node);
    }
}

/* A variadic function keeps R3 down to R0 just above its return address, so that all its arguments descend. */
static Operand *argument_address(int position) {
    return frame_address(WORD * (ARGUMENT_REGISTERS - 1 - position - (position >= ARGUMENT_REGISTERS)));
}

/* A va_list is the next word's address, plus the number of words left before the return address must be skipped. */
Operand *first_variadic_argument(void) {
    int left = named_words < ARGUMENT_REGISTERS ? ARGUMENT_REGISTERS - named_words : 0;
    return compute_with(OP_ADD, argument_address(named_words), left);
}

static Operand *next_word(void) {
    Place place;
    if (named_words < ARGUMENT_REGISTERS) return machine_registers[named_words++];
    place_at(argument_address(named_words++), int_type, &place);
    return load(&place);
}

static void receive_parameter(Symbol *parameter) {
    Place place;
    Operand *value = next_word();
    if (is_wide(parameter->type)) value = pair(value, next_word());
    if (parameter->type->kind == TY_RECORD) {
        parameter->home = copied(value);
        parameter->home->is_variable = 1;
        return;
    }
    if (!function->type->has_prototype && !is_wide(parameter->type)) value = convert(value, int_type, parameter->type);
    find_place(make_variable(parameter, parameter->at), &place);
    store(&place, value);
}

void lower_function(void) {
    Type *type = function->type;
    Place place;
    start_code();
    lowering_at = function->symbol->at;
    named_words = 0;
    if (type->is_variadic) new_frame_space(ARGUMENT_REGISTERS * WORD);
    if (type->base->kind == TY_RECORD) returned_struct = copied(next_word());
    for (int i = 0; i < type->parameters.count; i++) receive_parameter(type->parameters.items[i]);
    for (int i = named_words; type->is_variadic && i < ARGUMENT_REGISTERS; i++) {
        place_at(argument_address(i), int_type, &place);
        store(&place, machine_registers[i]);
    }
    lower_statement(function->body);
    return_value(!strcmp(function->symbol->name->text, "main") ? constant(0) : NULL, int_type);
}
