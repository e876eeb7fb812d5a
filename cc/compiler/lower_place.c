/* Finds, reads and writes lvalues. The value of a struct or an array is its address. */

enum { MAX_INLINE_UNITS = 4 };

static int lives_in_registers(Symbol *symbol) {
    return symbol->kind == S_LOCAL && is_scalar(symbol->type) && !symbol->is_addressed &&
           !(symbol->type->qualifiers & VOLATILE);
}

/* A variable's registers, or else its address. */
Operand *home_of(Symbol *symbol) {
    if (symbol->kind == S_STATIC) return address_of(symbol, 0);
    if (symbol->home) return symbol->home;
    if (!lives_in_registers(symbol) && !symbol->type->size_variable)
        return symbol->home = new_frame_space(size_of(symbol->type));
    Operand *home = symbol->home = new_registers(symbol->type);
    if (home->kind == O_PAIR) home->low->is_variable = home->high->is_variable = 1;
    home->is_variable = 1;
    return home;
}

void place_at(Operand *address, Type *type, Place *place) {
    place->type = type;
    place->registers = NULL;
    place->base = address;
    place->index = constant(0);
}

void find_place(Node *node, Place *place) {
    if (node->kind == N_VARIABLE) {
        place_at(home_of(node->symbol), node->type, place);
        if (lives_in_registers(node->symbol)) place->registers = place->base;
        return;
    }
    Node *pointer = without_idle_casts(node->left);
    place_at(lower(pointer->kind == N_ADD ? pointer->left : pointer), node->type, place);
    if (pointer->kind == N_ADD) place->index = lower(pointer->right);
}

/* Leaves the index a number, so that offsets can be added to it for free. */
static void settle(Place *place) {
    if (!is_number(place->index)) place_at(compute(OP_ADD, place->base, place->index), place->type, place);
}

/* One load or store, `offset` bytes into a place. */
static void transfer(int op, Operand *value, Place *place, int offset) {
    Operand *base = place->base, *index = compute_with(OP_ADD, place->index, offset);
    if (is_number(index) && (base->kind != O_REGISTER || !index->value)) {
        base = compute(OP_ADD, base, index);
        index = NULL;
    }
    if (op >= OP_STORE8) value = in_register(value);
    Instruction *instruction = add_instruction(op, op < OP_STORE8 ? value : NULL, base, index);
    if (op >= OP_STORE8) instruction->c = value;
    instruction->is_volatile = place->type->qualifiers & VOLATILE;
}

static Operand *load_unit(Place *place, int offset, int size, int is_unsigned) {
    if (size > WORD) {
        settle(place);
        Operand *low = load_unit(place, offset, WORD, 1);
        return pair(low, load_unit(place, offset + WORD, WORD, 1));
    }
    if (size > alignment_of(place->type)) {
        settle(place);
        Operand *high = compute_with(OP_SHL, load_unit(place, offset + size / 2, size / 2, is_unsigned), 4 * size);
        return compute(OP_OR, high, load_unit(place, offset, size / 2, 1));
    }
    Operand *value = new_register();
    transfer(size == WORD ? OP_LOAD : (size == 1 ? OP_LOAD8 : OP_LOAD16) + is_unsigned, value, place, offset);
    return value;
}

static void store_unit(Place *place, int offset, int size, Operand *value) {
    if (size <= alignment_of(place->type)) {
        transfer(size == WORD ? OP_STORE : size == 1 ? OP_STORE8 : OP_STORE16, value, place, offset);
        return;
    }
    settle(place);
    store_unit(place, offset, size / 2, size > WORD ? value->low : value);
    store_unit(place, offset + size / 2, size / 2, size > WORD ? value->high : compute_with(OP_SHR, value, 4 * size));
}

/* The type in which a bit-field is shifted and masked. */
static Type *working_type(Type *field) {
    return integer_type(field->bit_offset + field->bit_width > WORD_BITS ? TY_LONG_LONG : TY_INT, field->is_unsigned);
}

static int unit_size(Type *field) { return is_wide(field) ? size_of(working_type(field)) : size_of(field); }

static Operand *load_bit_field(Place *place) {
    Type *field = place->type, *working = working_type(field);
    int spare = value_bits(working) - field->bit_width;
    Operand *bits = load_unit(place, 0, unit_size(field), 1);
    bits = arithmetic(N_SHIFT_LEFT, working, bits, constant(spare - field->bit_offset));
    bits = arithmetic(N_SHIFT_RIGHT, working, bits, constant(spare));
    return convert(bits, working, is_wide(field) ? long_long_type : int_type);
}

static void store_bit_field(Place *place, Operand *value) {
    Type *field = place->type, *working = working_type(field);
    Wide mask;
    wide_set(&mask, -1, -1);
    wide_shift_right(&mask, 2 * WORD_BITS - field->bit_width, 1);
    wide_shift_left(&mask, field->bit_offset);
    if (is_wide(field) && !is_wide(working)) value = value->low;
    value = arithmetic(N_SHIFT_LEFT, working, value, constant(field->bit_offset));
    value = arithmetic(N_AND, working, value, number_operand(&mask, working));
    wide_set(&mask, ~mask.low, ~mask.high);
    Operand *kept = load_unit(place, 0, unit_size(field), 1);
    kept = arithmetic(N_AND, working, kept, number_operand(&mask, working));
    store_unit(place, 0, unit_size(field), arithmetic(N_OR, working, kept, value));
}

Operand *load(Place *place) {
    Type *type = place->type;
    if (place->registers) return place->registers;
    if (!is_scalar(type)) return compute(OP_ADD, place->base, place->index);
    return type->bit_width ? load_bit_field(place) : load_unit(place, 0, size_of(type), type->is_unsigned);
}

/* `source` is as well aligned as the place. */
static void copy_memory(Place *place, Operand *source) {
    int size = size_of(place->type), unit = alignment_of(place->type);
    Place from;
    if (size > MAX_INLINE_UNITS * unit) {
        call_runtime("__copy", load(place), source, constant(size), 0);
        return;
    }
    settle(place);
    place_at(source, place->type, &from);
    for (int offset = 0; offset < size; offset += unit)
        store_unit(place, offset, unit, load_unit(&from, offset, unit, 1));
}

void store(Place *place, Operand *value) {
    if (place->registers) move(place->registers, value);
    else if (!is_scalar(place->type)) copy_memory(place, value);
    else if (place->type->bit_width) store_bit_field(place, value);
    else store_unit(place, 0, size_of(place->type), value);
}

void clear_memory(Operand *address, int size) {
    Place place;
    if (size > 2 * MAX_INLINE_UNITS * WORD || (size | address->value) % WORD) {
        call_runtime("__clear", address, constant(size), NULL, 0);
        return;
    }
    Operand *zero = in_register(constant(0));
    place_at(address, int_type, &place);
    for (int offset = 0; offset < size; offset += WORD) store_unit(&place, offset, WORD, zero);
}
