/* Builds the bytes of static objects, and at the end of the unit prints them, with what the linker must know. */

enum { WORDS_PER_LINE = 8 };

static Buffer complaint;

/* A literal that a static initializer may copy, as in `struct S s = (struct S){1, 2};`, or a constant's own value. */
static Symbol *copied_object(Node *value) {
    while (value->kind == N_CAST &&
           (value->type->kind == TY_RECORD || is_idle_conversion(value->left->type, value->type)))
        value = value->left;
    if (value->kind != N_VARIABLE || value->symbol->kind != S_STATIC) return NULL;
    Symbol *symbol = value->symbol;
    return symbol->is_literal || (symbol->bytes && symbol->type->qualifiers == CONST) ? symbol : NULL;
}

int is_static_value(Node *value) {
    return value->kind == N_NUMBER || (value->kind == N_ADDRESS && value->symbol->kind == S_STATIC);
}

void reserve_bytes(Symbol *symbol, int length) {
    symbol->length = round_up(length, WORD);
    symbol->bytes = allocate(symbol->length);
}

static void set_address(Symbol *symbol, int offset, Symbol *target, char *at) {
    if (offset % WORD) fail(at, "an unaligned pointer cannot be initialized with an address");
    if (!symbol->addresses) symbol->addresses = allocate(symbol->length / WORD * sizeof(Symbol *));
    symbol->addresses[offset / WORD] = target;
}

void clear_bytes(Symbol *symbol, int offset, int size) {
    for (int i = offset; i < offset + size; i++) {
        symbol->bytes[i] = 0;
        if (symbol->addresses) symbol->addresses[i / WORD] = NULL;
    }
}

static void store_bits(unsigned char *bytes, Type *field, Wide *value) {
    for (int i = 0; i < field->bit_width; i++) {
        int bit = (i < WORD_BITS ? value->low : value->high) >> i % WORD_BITS & 1, position = field->bit_offset + i;
        bytes[position / 8] = (bytes[position / 8] & ~(1 << position % 8)) | bit << position % 8;
    }
}

static void store_copy(Symbol *symbol, int offset, int size, Node *value) {
    Symbol *source = copied_object(value);
    if (!source || (is_scalar(value->type) && size != size_of(source->type)))
        fail(value->at, "a static object's initializer must be constant");
    for (int i = 0; i < size && i < source->length; i++) {
        symbol->bytes[offset + i] = source->bytes[i];
        if (i % WORD == 0 && source->addresses && source->addresses[i / WORD])
            set_address(symbol, offset + i, source->addresses[i / WORD], value->at);
    }
}

void store_constant(Symbol *symbol, int offset, Type *type, Node *value) {
    int size = size_of(type);
    if (type->bit_width) {
        if (value->kind != N_NUMBER) fail(value->at, "a static object's initializer must be constant");
        store_bits(symbol->bytes + offset, type, &value->value);
        return;
    }
    clear_bytes(symbol, offset, size);
    if (!is_static_value(value)) {
        store_copy(symbol, offset, size, value);
        return;
    }
    for (int i = 0; i < size; i++)
        symbol->bytes[offset + i] = (i < WORD ? value->value.low : value->value.high) >> i % WORD * 8;
    if (value->kind == N_ADDRESS) set_address(symbol, offset, value->symbol, value->at);
}

/* Prints the bytes as text if they are all plain ASCII up to trailing zeros. Returns how many it printed. */
static int print_text(Symbol *symbol) {
    int length = symbol->length;
    if (symbol->type->kind != TY_ARRAY || symbol->type->base->kind != TY_CHAR) return 0;
    while (length && !symbol->bytes[length - 1]) length--;
    for (int i = 0; i < length; i++)
        if (symbol->bytes[i] > '~' || (symbol->bytes[i] < ' ' && symbol->bytes[i] != '\n')) return 0;
    if (!length) return 0;
    print("    .ascii \"");
    for (int i = 0; i < length; i++) {
        int c = symbol->bytes[i];
        print(c == '\n' ? "\\n" : c == '"' || c == '\\' ? "\\%c" : "%c", c);
    }
    print("\"\n");
    return length;
}

/* Fills in the word at an offset, and says whether it is zero. */
static int read_word(Symbol *symbol, int offset, Operand *word) {
    unsigned char *bytes = symbol->bytes + offset;
    word->kind = O_CONSTANT;
    word->value = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (unsigned)bytes[3] << 24;
    word->symbol = symbol->addresses ? symbol->addresses[offset / WORD] : NULL;
    return !word->value && !word->symbol;
}

/* As gcc does, a static initializer takes a const integer that has been initialized for a number. */
Node *known_value(Node *variable) {
    Operand word;
    Symbol *symbol = is_integer(variable->type) ? copied_object(variable) : NULL;
    if (!symbol || !symbol->length || symbol->addresses) return variable;
    read_word(symbol, 0, &word);
    Node *number = make_number(unqualified(variable->type), word.value, variable->at);
    if (is_wide(number->type)) {
        read_word(symbol, WORD, &word);
        number->value.high = word.value;
    }
    return number;
}

/* Prints the words up to the trailing zeros, and returns how many bytes that was. */
static int print_words(Symbol *symbol) {
    Operand word;
    for (int offset = 0;;) {
        int start = offset;
        while (offset < symbol->length && read_word(symbol, offset, &word)) offset += WORD;
        if (offset == symbol->length) return start;
        if (offset - start >= WORDS_PER_LINE * WORD) print("    .zero %d\n", offset - start);
        else offset = start;
        for (int i = 0; i < WORDS_PER_LINE && offset < symbol->length; i++) {
            read_word(symbol, offset, &word);
            print_operand(i ? ", " : "    .word ", &word);
            offset += WORD;
        }
        print("\n");
    }
}

static void emit_object(Symbol *symbol) {
    Type *type = symbol->type;
    if (type->kind == TY_ARRAY && !is_complete(type)) type = array_of(type->base, 1, symbol->at);
    if (!is_complete(type)) fail(symbol->at, "an object cannot have the type '%T'", type);
    int size = size_of(type) > symbol->length ? size_of(type) : symbol->length;
    if (!size) size = 1; /* so that no two objects share an address */
    start_object(symbol, size);
    int printed = print_text(symbol);
    if (!printed) printed = print_words(symbol);
    if (printed < size) print("    .zero %d\n", size - printed);
}

/* Gives the linker a diagnostic, as comments, to show if it must. */
static void print_complaint(char *heading, Symbol *symbol, char *at, char *format) {
    append(&complaint, format, symbol->name);
    print(";@ %s %L\n", heading, symbol);
    append_diagnostic(&output, at, "; ", "error", take_name(&complaint)->text);
}

void emit_data(void) {
    for (int i = 0; i < static_symbols.count; i++) {
        Symbol *symbol = static_symbols.items[i];
        if (!symbol->type) continue; /* a jump table, already printed */
        int is_function = symbol->type->kind == TY_FUNCTION, is_defined = symbol->is_defined || symbol->is_tentative;
        if (is_defined && !is_function) emit_object(symbol);
        if (!is_defined && symbol->first_use)
            print_complaint("missing", symbol, symbol->first_use, "undefined reference to '%N'");
        if (!is_defined || symbol->is_internal) continue;
        if (is_function && !symbol->is_not_only_inline) print(";@ inline %L\n", symbol);
        else print_complaint("repeated", symbol, symbol->at, "'%N' is defined in more than one file");
    }
}
