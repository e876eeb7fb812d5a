/* Types: how they are made, measured, converted and compared. Sizes and alignments are those of gcc -m32. */

Type *void_type, *bool_type, *char_type, *int_type, *unsigned_type, *long_long_type;

static int SCALAR_SIZES[] = {1, 1, 1, 1, 2, 4, 4, 8, 4};
static char *SCALAR_NAMES[] = {"void", "_Bool", "char", "char", "short", "int", "long", "long long"};
static Type *integer_types[2 * TY_POINTER];

static void start_types(void) {
    for (int i = 0; i < 2 * TY_POINTER; i++) {
        integer_types[i] = allocate(sizeof(Type));
        integer_types[i]->kind = i / 2;
        integer_types[i]->is_unsigned = i % 2;
    }
    void_type = integer_type(TY_VOID, 0);
    bool_type = integer_type(TY_BOOL, 1);
    char_type = integer_type(TY_CHAR, 0);
    int_type = integer_type(TY_INT, 0);
    unsigned_type = integer_type(TY_INT, 1);
    long_long_type = integer_type(TY_LONG_LONG, 0);
}

Type *integer_type(int kind, int is_unsigned) { return integer_types[2 * kind + is_unsigned]; }

Type *derived_type(int kind, Type *base, char *at) {
    Type *type = allocate(sizeof(Type));
    type->kind = kind;
    type->base = base;
    type->is_unsigned = kind == TY_POINTER;
    type->depth = base ? base->depth + 1 : 0;
    if (type->depth > MAX_NESTING) fail(at, "a type is nested more than %d levels deep", MAX_NESTING);
    return type;
}

Type *copy_type(Type *type) {
    Type *copy = memcpy(allocate(sizeof(Type)), type, sizeof(Type));
    copy->pointer = NULL;
    return copy;
}

Type *pointer_to(Type *base) {
    if (!base->pointer) base->pointer = derived_type(TY_POINTER, base, token->at);
    return base->pointer;
}

Type *array_of(Type *element, int length, char *at) {
    if (!is_complete(element)) fail(at, "an array cannot hold elements of type '%T'", element);
    Type *type = derived_type(TY_ARRAY, element, at);
    int size = size_of(element);
    if (size > 0 && length > MAX_OBJECT_BYTES / size) fail(at, "the array is larger than %d bytes", MAX_OBJECT_BYTES);
    type->length = length;
    type->size = length == UNKNOWN || size == UNKNOWN ? UNKNOWN : length * size;
    return type;
}

/* An array's qualifiers belong to its elements. */
Type *qualified(Type *type, int qualifiers) {
    if ((type->qualifiers & qualifiers) == qualifiers || type->kind == TY_FUNCTION) return type;
    type = copy_type(type);
    if (type->kind == TY_ARRAY) type->base = qualified(type->base, qualifiers);
    else type->qualifiers |= qualifiers;
    return type;
}

Type *unqualified(Type *type) {
    if (!type->qualifiers) return type;
    if (type->kind < TY_POINTER && !type->record && !type->bit_width)
        return integer_type(type->kind, type->is_unsigned);
    if (type->kind == TY_POINTER) return pointer_to(type->base);
    type = copy_type(type);
    type->qualifiers = 0;
    return type;
}

int is_integer(Type *type) { return type->kind >= TY_BOOL && type->kind <= TY_LONG_LONG; }

int is_scalar(Type *type) { return type->kind >= TY_BOOL && type->kind <= TY_POINTER; }

int is_wide(Type *type) { return type->kind == TY_LONG_LONG; }

int is_complete(Type *type) {
    if (type->record) return type->record->size != UNKNOWN;
    if (type->kind == TY_ARRAY) return type->size != UNKNOWN || type->size_variable;
    return is_scalar(type);
}

int is_variably_modified(Type *type) {
    while (type && !type->size_variable) type = type->base;
    return type != NULL;
}

/* UNKNOWN for an incomplete or variable-length type; 1 for void and functions, as pointer arithmetic wants. */
int size_of(Type *type) {
    if (type->kind <= TY_POINTER) return SCALAR_SIZES[type->kind];
    return type->kind == TY_ARRAY ? type->size : type->kind == TY_RECORD ? type->record->size : 1;
}

int alignment_of(Type *type) {
    while (type->kind == TY_ARRAY) type = type->base;
    if (type->qualifiers & UNALIGNED) return 1;
    return type->kind == TY_RECORD ? type->record->alignment : is_wide(type) ? WORD : size_of(type);
}

int value_bits(Type *type) { return type->bit_width ? type->bit_width : 8 * SCALAR_SIZES[type->kind]; }

/* The integer promotions. */
Type *promoted(Type *type) {
    int bits = value_bits(type);
    if (in_condition) return bits > WORD_BITS ? type : long_long_type;
    if (bits < WORD_BITS) return int_type;
    return integer_type(bits == WORD_BITS && is_wide(type) ? TY_INT : type->kind, type->is_unsigned);
}

/* The usual arithmetic conversions. */
Type *common_type(Type *a, Type *b) {
    a = promoted(a);
    b = promoted(b);
    Type *higher = a->kind >= b->kind ? a : b;
    if (size_of(a) != size_of(b)) return higher;
    return integer_type(higher->kind, a->is_unsigned | b->is_unsigned);
}

static Type *parameter_at(Type *type, int position) { return ((Symbol *)type->parameters.items[position])->type; }

/* Whether a call without a prototype could pass what this prototype takes. */
static int takes_promoted_arguments(Type *type) {
    for (int i = 0; i < type->parameters.count; i++)
        if (parameter_at(type, i)->kind < TY_INT) return 0;
    return !type->is_variadic;
}

static int compatible_parameters(Type *a, Type *b) {
    if (!a->has_prototype) return !b->has_prototype || takes_promoted_arguments(b) || a->parameters.count;
    if (!b->has_prototype) return compatible_parameters(b, a);
    if (a->parameters.count != b->parameters.count || a->is_variadic != b->is_variadic) return 0;
    for (int i = 0; i < a->parameters.count; i++)
        if (!compatible_unqualified(parameter_at(a, i), parameter_at(b, i))) return 0;
    return 1;
}

int compatible_unqualified(Type *a, Type *b) {
    if (a == b || (a->record && b->record)) return a->record == b->record;
    if (a->kind != b->kind || a->is_unsigned != b->is_unsigned) return 0;
    if (a->kind == TY_ARRAY && a->length != UNKNOWN && b->length != UNKNOWN && a->length != b->length) return 0;
    if (a->kind == TY_FUNCTION) return compatible_parameters(a, b) && compatible_unqualified(a->base, b->base);
    return !a->base || compatible(a->base, b->base);
}

int compatible(Type *a, Type *b) {
    return !((a->qualifiers ^ b->qualifiers) & (CONST | VOLATILE)) && compatible_unqualified(a, b);
}

static void append_prefix(Buffer *buffer, Type *type) {
    if (type->base) append_prefix(buffer, type->base);
    if (type->kind == TY_POINTER) {
        append(buffer, type->base->kind == TY_POINTER ? "*" : type->base->base ? " (*" : " *");
        if (type->qualifiers & CONST) append(buffer, "const");
    }
    if (type->base) return;
    if (type->qualifiers & CONST) append(buffer, "const ");
    if (type->record) {
        int keyword = type->record->keyword;
        append(buffer, keyword == K_STRUCT ? "struct " : keyword == K_UNION ? "union " : "enum ");
        append(buffer, "%s", type->record->tag ? type->record->tag->text : "<anonymous>");
        return;
    }
    if (type->kind >= TY_BYTE) append(buffer, type->is_unsigned ? "unsigned " : type->kind == TY_BYTE ? "signed " : "");
    append(buffer, "%s", SCALAR_NAMES[type->kind]);
}

/* Spells a type as C does, leaving out a function's parameters. */
void append_type(Buffer *buffer, Type *type) {
    append_prefix(buffer, type);
    for (; type->base; type = type->base) {
        if (type->kind == TY_ARRAY) append(buffer, type->length == UNKNOWN ? "[]" : "[%d]", type->length);
        else if (type->kind == TY_FUNCTION) append(buffer, "()");
        else if (type->base->base && type->base->kind != TY_POINTER) append(buffer, ")");
    }
}
