/* Parses specifiers and declarators into types, and lays out structs and unions. */

/* Attributes that cannot change what a valid program does. */
static char *IGNORED_ATTRIBUTES =
    " access alloc_align alloc_size always_inline artificial assume_aligned cdecl cold const deprecated "
    "designated_init externally_visible fallthrough fastcall flatten format format_arg hot leaf malloc may_alias "
    "no_instrument_function no_sanitize no_sanitize_address no_stack_protector noclone nocommon noinline noipa nonnull "
    "nonstring noplt noreturn nothrow optimize pure regparm returns_nonnull returns_twice sentinel stdcall target "
    "unused used visibility warn_unused_result warning ";

/* One step from a declared name toward its base type. */
typedef struct Derivation {
    int kind, qualifiers;
    char *at;
    Node *length;
    Type *function;
    struct Derivation *inner;
} Derivation;

/* The next free bit of a struct being laid out. */
typedef struct Cursor {
    int byte, bit;
} Cursor;

Node *pending_sizes;

static int record_serial, parameter_depth;
static Buffer attribute_name;

static void skip_parentheses(void) {
    for (int depth = accept('('); depth; advance()) {
        if (token->kind == T_END) unexpected("')'");
        depth += looking_at('(') - looking_at(')');
    }
}

/* attributes: {"__attribute__" "((" [word ["(" ... ")"]] {"," ...} "))"}. Says whether one is `packed`. */
int attributes(void) {
    int is_packed = 0;
    while (accept(K_ATTRIBUTE)) {
        expect('(');
        expect('(');
        do {
            if (token->kind != T_WORD) continue;
            Name *name = token->name;
            if (name->length > 4 && !memcmp(name->text, "__", 2)) name = intern(name->text + 2, name->length - 4);
            append(&attribute_name, " %N ", name);
            char *spaced = take_name(&attribute_name)->text;
            if (!strcmp(spaced, " packed ")) is_packed = 1;
            else if (!strstr(IGNORED_ATTRIBUTES, spaced)) fail(token->at, "the attribute '%N' is not supported", name);
            advance();
            skip_parentheses();
        } while (accept(','));
        expect(')');
        expect(')');
    }
    return is_packed;
}

static void ignored_attributes(void) {
    char *at = token->at;
    if (attributes()) fail(at, "the attribute 'packed' is supported only on a whole struct or union");
}

static int is_typedef_name(Token *word) { return word->name->symbol && word->name->symbol->kind == S_TYPEDEF; }

int starts_type(Token *first) {
    return (first->name->code >= FIRST_KEYWORD && first->name->code <= LAST_SPECIFIER) || is_typedef_name(first);
}

Node *after_pending_sizes(Node *node) {
    Node *sizes = pending_sizes;
    pending_sizes = NULL;
    return sizes && node ? make_comma(sizes, node, node->at) : sizes ? sizes : node;
}

/* The type that a tag names, made if there is none in sight or if this scope is about to have its own. */
static Type *tagged_type(int keyword) {
    char *at = token->at;
    Name *tag = is_identifier(token) ? advance()->name : NULL;
    if (!tag && !looking_at('{')) unexpected("a tag or '{'");
    Symbol *known = tag ? tag->tag : NULL;
    if (known && (is_in_this_scope(known) || !(looking_at('{') || looking_at(';')))) {
        Record *record = known->type->record;
        if (record->keyword != keyword) fail(at, "'%N' is already the tag of '%T'", tag, known->type);
        if (looking_at('{') && (record->size != UNKNOWN || record->is_being_defined))
            fail(at, "redefinition of '%T'", known->type);
        return known->type;
    }
    Type *type = derived_type(keyword == K_ENUM ? TY_INT : TY_RECORD, NULL, at);
    type->is_unsigned = keyword == K_ENUM;
    type->record = allocate(sizeof(Record));
    type->record->keyword = keyword;
    type->record->serial = ++record_serial;
    type->record->tag = tag;
    type->record->size = UNKNOWN;
    type->record->alignment = 1;
    if (tag) bind(new_symbol(S_TAG, tag, type, at));
    return type;
}

/* enum_specifier: "enum" [tag] ["{" name ["=" constant] {"," ...} [","] "}"] */
static Type *enum_specifier(void) {
    ignored_attributes();
    Type *type = tagged_type(K_ENUM);
    Wide value, one;
    int has_large = 0;
    if (!accept('{')) return type;
    type->record->is_being_defined = 1;
    wide_set(&value, 0, 0);
    wide_set(&one, 1, 0);
    do {
        char *at = token->at;
        Symbol *symbol = new_symbol(S_ENUMERATOR, identifier(), int_type, at);
        ignored_attributes();
        if (accept('=')) {
            Node *given = constant_expression();
            wide_set(&value, given->value.low, given->value.high);
        }
        int is_negative = (int)value.high == -1 && (int)value.low < 0;
        if (is_negative) type->is_unsigned = 0;
        else if ((int)value.low < 0) symbol->type = unsigned_type;
        has_large |= symbol->type == unsigned_type;
        if ((value.high && !is_negative) || (has_large && !type->is_unsigned))
            fail(at, "enumerations wider than 32 bits are not supported");
        symbol->value = value.low;
        declare(symbol);
        wide_add(&value, &one);
    } while (accept(',') && !looking_at('}'));
    expect('}');
    ignored_attributes();
    type->record->size = WORD;
    return type;
}

static Type *bit_field_type(Declarator *member) {
    char *at = token->at;
    int width = int_constant();
    if (!is_integer(member->type) || !is_complete(member->type))
        fail(member->at, "a bit-field must have an integer type");
    if (width < 0 || width > (member->type->kind == TY_BOOL ? 1 : value_bits(member->type)) || (!width && member->name))
        fail(at, "%d is not a valid width for this bit-field", width);
    Type *type = copy_type(member->type);
    type->bit_width = width;
    return type;
}

static int holds_const(Type *type) {
    while (type->kind == TY_ARRAY) type = type->base;
    return type->qualifiers & CONST || (type->record && type->record->has_const_member);
}

static int is_flexible(Type *type) { return type->kind == TY_ARRAY && !is_complete(type); }

/* members: "{" {specifiers [declarator [":" width] {"," ...}] ";"} "}" */
static void members(Record *record) {
    Member **tail = &record->members, *previous = NULL;
    while (!accept('}')) {
        Specifiers base;
        Declarator declared;
        while (accept(K_EXTENSION)) continue;
        if (looking_at(K_STATIC_ASSERT)) static_assertion();
        if (accept(';') || looking_at('}')) continue;
        if (!starts_type(token)) unexpected("a member");
        int first_serial = record_serial;
        specifiers(&base, 0);
        Record *inner = base.type->record;
        int is_anonymous =
            base.type->kind == TY_RECORD && !inner->tag && inner->serial > first_serial && looking_at(';');
        if (!is_anonymous && accept(';')) continue;
        do {
            declarator(base.type, &declared);
            Member *member = allocate(sizeof(Member));
            if (!declared.name && !is_anonymous && !looking_at(':')) unexpected("a member name");
            member->name = declared.name;
            member->type = accept(':') ? bit_field_type(&declared) : declared.type;
            ignored_attributes();
            if (is_variably_modified(member->type)) fail(declared.at, "a member cannot have a variable length");
            if (previous && is_flexible(previous->type)) fail(declared.at, "a flexible array must be the last member");
            if (!is_complete(member->type) && !(is_flexible(member->type) && previous && record->keyword == K_STRUCT))
                fail(declared.at, "a member cannot have the type '%T'", member->type);
            record->has_const_member |= holds_const(member->type);
            add_member(record, member, declared.at);
            *tail = previous = member;
            tail = &member->next;
        } while (accept(','));
        expect(';');
    }
}

static void align_cursor(Cursor *cursor, int alignment) {
    cursor->byte = round_up(cursor->byte + (cursor->bit > 0), alignment);
    cursor->bit = 0;
}

/* A bit-field lies within one aligned unit of its type, through which it is read and written. */
static void place_bit_field(Member *member, Cursor *cursor) {
    Type *type = member->type;
    int alignment = alignment_of(type);
    if (!type->bit_width || cursor->byte % alignment * 8 + cursor->bit + type->bit_width > 8 * size_of(type))
        align_cursor(cursor, alignment);
    member->offset = cursor->byte & -alignment;
    type->bit_offset = (cursor->byte - member->offset) * 8 + cursor->bit;
    cursor->byte += (cursor->bit + type->bit_width) / 8;
    cursor->bit = (cursor->bit + type->bit_width) % 8;
}

static void lay_out(Record *record, int is_packed, char *at) {
    Cursor cursor;
    int size = cursor.byte = cursor.bit = 0;
    for (Member *member = record->members; member; member = member->next) {
        int is_padding = !member->name && member->type->kind != TY_RECORD;
        if (record->keyword == K_UNION) cursor.byte = cursor.bit = 0;
        if (member->type->bit_width || is_padding) {
            if (is_packed) fail(at, "bit-fields in a packed struct are not supported");
            place_bit_field(member, &cursor);
        } else {
            if (is_packed) member->type = qualified(member->type, UNALIGNED);
            align_cursor(&cursor, alignment_of(member->type));
            member->offset = cursor.byte;
            int bytes = is_flexible(member->type) ? 0 : size_of(member->type);
            if (bytes > MAX_OBJECT_BYTES - cursor.byte)
                fail(at, "the struct is larger than %d bytes", MAX_OBJECT_BYTES);
            cursor.byte += bytes;
        }
        if (!is_padding && alignment_of(member->type) > record->alignment)
            record->alignment = alignment_of(member->type);
        if (cursor.byte + (cursor.bit > 0) > size) size = cursor.byte + (cursor.bit > 0);
    }
    record->size = round_up(size, record->alignment);
}

/* record_specifier: ("struct" | "union") [tag] [members] */
static Type *record_specifier(int keyword) {
    char *at = token->at;
    int is_packed = attributes();
    Type *type = tagged_type(keyword);
    if (!accept('{')) return type;
    type->record->is_being_defined = 1;
    members(type->record);
    is_packed |= attributes();
    lay_out(type->record, is_packed, at);
    for (Member *member = type->record->members; member; member = member->next)
        if (member->type->kind != TY_POINTER && member->type->depth >= type->depth)
            type->depth = member->type->depth + 1;
    if (type->depth > MAX_NESTING) fail(at, "a type is nested more than %d levels deep", MAX_NESTING);
    return type;
}

/* typeof_specifier: "typeof" "(" (type_name | expression) ")" */
static Type *typeof_specifier(void) {
    expect('(');
    Type *type = starts_type(token) ? type_name() : expression()->type;
    if (type->bit_width) fail(token->at, "typeof cannot be applied to a bit-field");
    expect(')');
    return type;
}

/* `counts` says how often each keyword from void to unsigned was written. */
static Type *basic_type(int *counts, char *at) {
    int longs = counts[K_LONG - K_VOID], shorts = counts[K_SHORT - K_VOID], ints = counts[K_INT - K_VOID];
    int is_unsigned = counts[K_UNSIGNED - K_VOID], signs = counts[K_SIGNED - K_VOID] + is_unsigned;
    int signless = counts[0] + counts[K_BOOL - K_VOID], chars = counts[K_CHAR - K_VOID];
    if (signs > 1 || longs > 2 || signless + chars + shorts + (longs > 0) > 1 || signless + chars + ints > 1 ||
        (signless && signs))
        fail(at, "these type specifiers cannot be combined");
    if (signless) return counts[0] ? void_type : bool_type;
    if (chars) return integer_type(signs ? TY_BYTE : TY_CHAR, is_unsigned);
    return integer_type(TY_INT + longs - shorts, is_unsigned);
}

static int qualifier_list(void) {
    for (int qualifiers = 0;;) {
        if (accept(K_CONST)) qualifiers |= CONST;
        else if (accept(K_VOLATILE)) qualifiers |= VOLATILE;
        else if (looking_at(K_ATTRIBUTE)) ignored_attributes();
        else if (!accept(K_RESTRICT)) return qualifiers;
    }
}

static Type *named_type(Token *first) {
    int code = first->name->code;
    if (code == K_ENUM) return enum_specifier();
    if (code == K_TYPEOF) return typeof_specifier();
    return code ? record_specifier(code) : first->name->symbol->type;
}

/* specifiers: {storage class | qualifier | type specifier | "inline"}. With no type specifier, the type is int. */
void specifiers(Specifiers *result, int allows_storage) {
    char *at = token->at;
    int counts[K_UNSIGNED - K_VOID + 1], basic_words = 0, qualifiers = qualifier_list();
    Type *type = NULL;
    memset(counts, 0, sizeof(counts));
    result->storage = result->is_inline = 0;
    nest(at);
    for (; starts_type(token) && (token->name->code || !(type || basic_words)); qualifiers |= qualifier_list()) {
        Token *word = advance();
        int code = word->name->code;
        if (code == K_FLOATING) fail(word->at, "floating point is not supported: '%N'", word->name);
        if (code == K_UNSUPPORTED) fail(word->at, "'%N' is not supported", word->name);
        if (code >= K_TYPEDEF) {
            if (!allows_storage) fail(word->at, "'%N' is not allowed here", word->name);
            if (code <= K_REGISTER && result->storage) fail(word->at, "more than one storage class");
            if (code <= K_REGISTER) result->storage = code;
            result->is_inline |= code == K_INLINE;
        } else if (type || (basic_words && code > K_UNSIGNED)) {
            fail(word->at, "more than one type in a declaration; is a ';' missing before '%N'?", word->name);
        } else if (code && code <= K_UNSIGNED) {
            counts[code - K_VOID]++;
            basic_words++;
        } else {
            type = named_type(word);
        }
    }
    unnest();
    if (!type && !basic_words) {
        if (is_identifier(token) && (is_identifier(token->next) || token->next->name->code == '*'))
            fail(token->at, "unknown type name '%N'", token->name);
        warn(at, "the type defaults to 'int'");
    }
    result->type = qualified(type ? type : basic_type(counts, at), qualifiers);
}

/* What a parameter declared with this type really is. */
Type *parameter_type(Type *type) {
    if (type->kind == TY_ARRAY) return qualified(pointer_to(type->base), type->qualifiers);
    return type->kind == TY_FUNCTION ? pointer_to(type) : type;
}

static Symbol *parameter(void) {
    Specifiers base;
    Declarator declared;
    if (!starts_type(token)) unexpected("a parameter");
    specifiers(&base, 1);
    declarator(base.type, &declared);
    if (base.storage && base.storage != K_REGISTER) fail(declared.at, "a parameter cannot have this storage class");
    return new_symbol(S_LOCAL, declared.name, parameter_type(declared.type), declared.at);
}

/* parameters: [parameter {"," parameter} ["," "..."] | name {"," name}] ")" */
static Type *parameters(void) {
    Type *type = derived_type(TY_FUNCTION, NULL, token->at);
    Node *outer_sizes = after_pending_sizes(NULL);
    if (is_identifier(token) && !starts_type(token) && token->next->name->code != ',' && token->next->name->code != ')')
        fail(token->at, "unknown type name '%N'", token->name);
    type->has_prototype = starts_type(token);
    enter_scope();
    parameter_depth++;
    for (int has_more = !looking_at(')'); has_more; has_more = accept(',')) {
        char *at = token->at;
        type->is_variadic = type->has_prototype && accept(ELLIPSIS);
        if (type->is_variadic) break;
        Symbol *symbol = type->has_prototype ? parameter() : new_symbol(S_LOCAL, identifier(), int_type, at);
        if (symbol->type->kind == TY_VOID) {
            if (symbol->name || type->parameters.count || !looking_at(')')) fail(at, "a parameter cannot be void");
            break;
        }
        if (symbol->name) declare(symbol);
        push(&type->parameters, symbol);
    }
    expect(')');
    parameter_depth--;
    list_tags_and_enumerators(&type->other_names);
    leave_scope();
    type->parameter_sizes = pending_sizes;
    pending_sizes = outer_sizes;
    return type;
}

static Derivation *derivation(int kind, char *at, Derivation *inner) {
    Derivation *step = allocate_briefly(sizeof(Derivation));
    step->kind = kind;
    step->at = at;
    step->inner = inner;
    return step;
}

/* dimension: {qualifier | "static"} [assignment_expression | "*"] "]" */
static void dimension(Derivation *step) {
    do step->qualifiers |= qualifier_list();
    while (parameter_depth && accept(K_STATIC));
    if (step->qualifiers && !parameter_depth) fail(step->at, "only a parameter's brackets may hold qualifiers");
    if (parameter_depth && looking_at('*') && token->next->name->code == ']')
        step->length = make_variable(new_symbol(S_LOCAL, NULL, int_type, advance()->at), step->at);
    else if (!looking_at(']')) step->length = integer_of(assignment_expression());
    expect(']');
}

/* Whether the '(' ahead groups a declarator, rather than opening parameters. */
static int opens_group(void) {
    Token *open = token;
    if (!accept('(')) return 0;
    ignored_attributes();
    int is_group = !starts_type(token) && !looking_at(')');
    token = open;
    return is_group;
}

/* derivations: "*" {qualifier} derivations | [name | "(" derivations ")"] {"[" dimension | "(" parameters}
 * Returns the step that applies to the base type first. */
static Derivation *derivations(Declarator *result) {
    Derivation *step = NULL;
    nest(token->at);
    ignored_attributes();
    if (looking_at('*')) {
        step = derivation(TY_POINTER, advance()->at, NULL);
        step->qualifiers = qualifier_list();
        step->inner = derivations(result);
    } else if (opens_group()) {
        advance();
        step = derivations(result);
        expect(')');
    } else if (is_identifier(token)) {
        result->at = token->at;
        result->name = advance()->name;
    }
    while (looking_at('[') || looking_at('(')) {
        int kind = looking_at('[') ? TY_ARRAY : TY_FUNCTION;
        step = derivation(kind, advance()->at, step);
        if (kind == TY_ARRAY) dimension(step);
        else step->function = parameters();
    }
    unnest();
    return step;
}

static Type *array_type(Type *element, Derivation *step) {
    Node *length = step->length;
    int is_constant = length && length->kind == N_NUMBER;
    if (is_constant && (length->value.high || length->value.low > MAX_OBJECT_BYTES))
        fail(length->at, (int)length->value.high < 0 ? "the array's length is negative" : "the array is too large");
    Type *type = array_of(element, is_constant ? (int)length->value.low : UNKNOWN, step->at);
    type->qualifiers = step->qualifiers;
    if (!length || type->size != UNKNOWN) return type;
    if (!function && !parameter_depth) fail(length->at, "outside a function, an array's length must be constant");
    type->size_variable = new_symbol(S_LOCAL, NULL, unsigned_type, step->at);
    Node *size = make_binary(N_MULTIPLY, length, make_size(element, step->at), step->at);
    pending_sizes = after_pending_sizes(make_assignment(make_variable(type->size_variable, step->at), size, step->at));
    return type;
}

/* The name is NULL if the declarator is abstract. */
void declarator(Type *type, Declarator *result) {
    result->name = NULL;
    result->at = token->at;
    for (Derivation *step = derivations(result); step; step = step->inner) {
        if (step->kind == TY_POINTER) {
            type = qualified(pointer_to(type), step->qualifiers);
        } else if (step->kind == TY_ARRAY) {
            type = array_type(type, step);
        } else {
            if (type->kind == TY_ARRAY || type->kind == TY_FUNCTION)
                fail(step->at, "a function cannot return '%T'", type);
            step->function->base = unqualified(type);
            step->function->depth = derived_type(TY_FUNCTION, type, step->at)->depth;
            type = step->function;
        }
    }
    ignored_attributes();
    result->type = type;
}

/* type_name: specifiers declarator, without a name */
Type *type_name(void) {
    Specifiers base;
    Declarator declared;
    if (!starts_type(token)) unexpected("a type");
    specifiers(&base, 0);
    declarator(base.type, &declared);
    if (declared.name) fail(declared.at, "expected ')' before '%N'", declared.name);
    return declared.type;
}
