/* Parses an initializer into a flat list of stores, where later ones override earlier ones. A static object's stores
 * are carried out at once, and a local one's become assignments. */

enum { TEMPLATE_THRESHOLD = 8, TEMPLATE_SPARSENESS = 32, CHOICE_BUCKETS = 4093 };

typedef struct Store {
    int offset;
    Type *type;
    Node *value; /* NULL zeroes the part, which an earlier store may have touched */
    struct Store *next;
} Store;

/* The member through which the union at an offset in an object was initialized. */
typedef struct Choice {
    Symbol *symbol;
    int offset;
    Record *record;
    Member *member;
    struct Choice *next;
} Choice;

typedef struct Initializer {
    Symbol *symbol;
    Store *first, *last;
    int extent; /* in bytes, of all stores so far */
    int overlaps;
    int length;     /* of the object, if it is an array */
    Node *lookahead; /* an expression that was read to see whether it initializes a whole struct or its first member */
} Initializer;

/* An array, struct or union being filled, and which of its parts is next. */
typedef struct Level {
    Type *type;
    int offset, index;
    Member *member;
} Level;

int in_static_initializer;

static Choice *choices[CHOICE_BUCKETS];

static void initializer(Initializer *state, Type *type, int offset);
static void fill(Initializer *state, Level *level, int has_braces);

static int is_aggregate(Type *type) { return type->kind == TY_ARRAY || type->kind == TY_RECORD; }

static void add_store(Initializer *state, int offset, Type *type, Node *value) {
    Store *added = allocate_briefly(sizeof(Store));
    added->offset = offset;
    added->type = type;
    added->value = value;
    if (state->last) state->last->next = added;
    else state->first = added;
    state->last = added;
    int follows_bit_field = type->bit_width && value;
    state->overlaps |= offset < state->extent && !follows_bit_field;
    if (offset + size_of(type) > state->extent) state->extent = offset + size_of(type);
}

static void start_afresh(Initializer *state, Type *type, int offset) {
    if (offset < state->extent && is_complete(type)) add_store(state, offset, type, NULL);
}

static Node *initial_value(Initializer *state) {
    Node *value = state->lookahead ? state->lookahead : assignment_expression();
    state->lookahead = NULL;
    return value;
}

static Member *skip_padding(Member *member) {
    while (member && !member->name && member->type->kind != TY_RECORD) member = member->next;
    return member;
}

static void start_level(Level *level, Type *type, int offset) {
    level->type = type;
    level->offset = offset;
    level->index = 0;
    level->member = type->kind == TY_RECORD ? skip_padding(type->record->members) : NULL;
}

static int is_full(Level *level) {
    return level->type->kind == TY_RECORD ? !level->member
                                          : level->type->length != UNKNOWN && level->index >= level->type->length;
}

/* A flexible array has room only at the end of a static object, though empty braces need none. */
static void check_flexible(Initializer *state, Level *level) {
    if (looking_at('{') && token->next->name->code == '}' && !state->lookahead) return;
    if (state->symbol->kind == S_LOCAL) fail(token->at, "only a static object's flexible array can be initialized");
    if (level->type != state->symbol->type)
        fail(token->at, "a flexible array cannot be initialized inside an array, a struct or a union");
}

static Type *part_type(Initializer *state, Level *level) {
    if (level->type->kind == TY_ARRAY) return level->type->base;
    if (!is_complete(level->member->type)) check_flexible(state, level);
    return qualified(level->member->type, level->type->qualifiers & UNALIGNED);
}

static int part_offset(Level *level) {
    if (level->type->kind == TY_RECORD) return level->offset + level->member->offset;
    int size = size_of(level->type->base);
    if (size && level->index >= (MAX_OBJECT_BYTES - level->offset) / size) fail(token->at, "the array is too large");
    return level->offset + level->index * size;
}

static void step_on(Initializer *state, Level *level) {
    if (level->type->kind == TY_RECORD)
        level->member = level->type->record->keyword == K_UNION ? NULL : skip_padding(level->member->next);
    else if (++level->index > state->length && level->type == state->symbol->type) state->length = level->index;
}

/* Gives each further element of a range what the first got from the stores after `before`. */
static void repeat_stores(Initializer *state, Store *before, int count, int stride) {
    Store *first = before ? before->next : state->first, *end = state->last;
    for (int i = 1; i <= count && first; i++) {
        for (Store *each = first;; each = each->next) {
            Node *value = each->value;
            if (value && state->symbol->kind == S_LOCAL && !is_static_value(value)) /* it is evaluated only once */
                value = make_part(make_variable(state->symbol, value->at), each->offset, each->type, value->at);
            add_store(state, each->offset + i * stride, each->type, value);
            if (each == end) break;
        }
    }
}

static int index_designator(Level *level) {
    char *at = token->at;
    int index = int_constant();
    if (index < 0 || (level->type->length != UNKNOWN && index >= level->type->length))
        fail(at, "the index %d is outside the array", index);
    return index;
}

static int starts_designator(Token *first) { return first->name->code == '.' || first->name->code == '['; }

/* A union that is initialized again starts afresh, unless a designator reaches into the same member as before. */
static void choose_member(Initializer *state, Level *level, int reaches_within) {
    Record *record = level->type->record;
    if (level->type->kind != TY_RECORD || record->keyword != K_UNION) return;
    Choice **bucket = choices + (level->offset + (size_t)state->symbol) % CHOICE_BUCKETS, *choice = *bucket;
    while (choice && (choice->symbol != state->symbol || choice->offset != level->offset || choice->record != record))
        choice = choice->next;
    if (!reaches_within || (choice && choice->member != level->member)) start_afresh(state, level->type, level->offset);
    if (!choice) {
        choice = allocate(sizeof(Choice));
        choice->symbol = state->symbol;
        choice->offset = level->offset;
        choice->record = record;
        choice->next = *bucket;
        *bucket = choice;
    }
    choice->member = level->member;
}

/* Moves to the member that has, or anonymously holds, the name after the '.'. */
static void member_designator(Initializer *state, Level *level) {
    Token *dot = advance();
    Name *name = identifier();
    if (level->type->kind != TY_RECORD) fail(dot->at, "'%T' has no members to designate", level->type);
    level->member = find_member(level->type->record, name);
    if (!level->member) fail(dot->next->at, "'%T' has no member named '%N'", level->type, name);
    if (!level->member->name) token = dot;
    choose_member(state, level, starts_designator(token));
}

/* designation: ("." name | "[" constant ["..." constant] "]") (designation | ["="] initializer)
 * Whatever follows without a designator goes on from the part designated, so inner levels are filled on the way out. */
static void designation(Initializer *state, Level *level) {
    int further = 0;
    nest(token->at);
    if (looking_at('.')) {
        member_designator(state, level);
    } else {
        if (level->type->kind != TY_ARRAY) fail(token->at, "'%T' has no elements to designate", level->type);
        advance();
        level->index = index_designator(level);
        if (accept(ELLIPSIS)) further = index_designator(level) - level->index;
        if (further < 0) fail(token->at, "the range is empty");
        expect(']');
    }
    Level inner;
    Store *before = state->last;
    int goes_deeper = starts_designator(token), offset = part_offset(level);
    if (goes_deeper) {
        start_level(&inner, part_type(state, level), offset);
        designation(state, &inner);
    } else {
        if (level->type->kind == TY_RECORD) expect('=');
        else accept('=');
        initializer(state, part_type(state, level), offset);
    }
    level->index += further;
    inner.offset = part_offset(level);
    if (further) repeat_stores(state, before, further, size_of(level->type->base));
    if (goes_deeper) fill(state, &inner, 0);
    step_on(state, level);
    unnest();
}

static void next_part(Initializer *state, Level *level) {
    if (is_full(level)) fail(token->at, "too many initializers for '%T'", level->type);
    choose_member(state, level, 1);
    initializer(state, part_type(state, level), part_offset(level));
    step_on(state, level);
}

/* Reads the initializers after a level's first. Without its own braces, a level ends when full or at a designator. */
static void fill(Initializer *state, Level *level, int has_braces) {
    while (looking_at(',') && token->next->name->code != '}') {
        if (!has_braces && (is_full(level) || starts_designator(token->next))) return;
        advance();
        if (starts_designator(token)) designation(state, level);
        else next_part(state, level);
    }
}

/* Stores the value ahead if it is a string for this array, or a struct of this type, and says whether it was. */
static int takes_whole_value(Initializer *state, Type *type, int offset) {
    Node *value = state->lookahead = initial_value(state);
    if (type->kind == TY_ARRAY) {
        if (value->kind != N_VARIABLE || !value->symbol->is_literal || value->type->kind != TY_ARRAY) return 0;
        if (!is_integer(type->base) || size_of(type->base) != size_of(value->type->base)) return 0;
        int length = value->type->length;
        if (type->length != UNKNOWN && length - 1 > type->length)
            fail(value->at, "the string is too long for '%T'", type);
        if (type == state->symbol->type) state->length = length;
        start_afresh(state, type, offset);
        if (type->length != UNKNOWN && type->length < length) length = type->length;
        type = array_of(type->base, length, value->at);
    } else if (!compatible_unqualified(type, value->type)) {
        return 0;
    }
    add_store(state, offset, type, initial_value(state));
    return 1;
}

static void braced_initializer(Initializer *state, Type *type, int offset) {
    Level level;
    start_level(&level, type, offset);
    start_afresh(state, type, offset);
    if (accept('}')) return;
    int may_be_string = type->kind == TY_ARRAY && is_integer(type->base) && token->kind == T_STRING;
    if (!is_aggregate(type)) {
        initializer(state, type, offset);
    } else if (!may_be_string || !takes_whole_value(state, type, offset)) {
        if (!state->lookahead && starts_designator(token)) designation(state, &level);
        else next_part(state, &level);
        fill(state, &level, 1);
    }
    accept(',');
    expect('}');
}

/* initializer: assignment_expression | "{" [(designation | initializer) {"," ...} [","]] "}" */
static void initializer(Initializer *state, Type *type, int offset) {
    nest(token->at);
    if (!state->lookahead && accept('{')) {
        braced_initializer(state, type, offset);
    } else if (!is_aggregate(type)) {
        add_store(state, offset, type, assignable(initial_value(state), type));
    } else if (!takes_whole_value(state, type, offset)) {
        Level level;
        if (type == state->symbol->type) fail(state->lookahead->at, "'%T' cannot be initialized with this value", type);
        start_level(&level, type, offset);
        if (is_full(&level)) fail(state->lookahead->at, "too many initializers for '%T'", type);
        next_part(state, &level);
        fill(state, &level, 0);
    }
    unnest();
}

static Initializer *read_initializer(Symbol *symbol) {
    Initializer *state = allocate_briefly(sizeof(Initializer));
    Type *type = symbol->type;
    int was_static = in_static_initializer;
    if (type->size_variable || (type->kind == TY_ARRAY && type->base->size_variable))
        fail(token->at, "a variable-length array cannot be initialized");
    if (!is_complete(type) && type->kind != TY_ARRAY) fail(symbol->at, "an object cannot have the type '%T'", type);
    state->symbol = symbol;
    in_static_initializer = symbol->kind == S_STATIC;
    initializer(state, type, 0);
    in_static_initializer = was_static;
    if (!is_complete(type)) symbol->type = array_of(type->base, state->length, symbol->at);
    return state;
}

void initialize_static(Symbol *symbol) {
    Initializer *state = read_initializer(symbol);
    reserve_bytes(symbol, state->extent);
    for (Store *each = state->first; each; each = each->next) {
        if (each->value) store_constant(symbol, each->offset, each->type, each->value);
        else if (!each->type->bit_width) clear_bytes(symbol, each->offset, size_of(each->type));
    }
}

static Node *zeroing(Node *part) {
    Node *node = new_node(N_CLEAR, void_type, make_address(part, part->at), NULL, part->at);
    node->value.low = size_of(part->type);
    return node;
}

static int fits_template(Store *each) {
    return each->value && is_static_value(each->value) && !each->type->bit_width &&
           !(each->type->qualifiers & UNALIGNED);
}

/* What comes before the stores of a local aggregate. If many are constant, they are taken out of the list and copied
 * from the data, which saves code. Otherwise the object is zeroed, unless the stores cover it. */
static Node *groundwork(Initializer *state, Node *variable) {
    int constants = 0, size = size_of(variable->type), covered = 0;
    for (Store *each = state->first; each; each = each->next) {
        constants += fits_template(each);
        if (each->offset == covered && !each->type->bit_width) covered += size_of(each->type);
    }
    if (state->overlaps || constants < TEMPLATE_THRESHOLD || size / TEMPLATE_SPARSENESS > constants)
        return covered < size ? zeroing(variable) : NULL;
    Symbol *pattern = new_static(intern_text("initializer"), variable->type, variable->at);
    reserve_bytes(pattern, state->extent);
    for (Store **link = &state->first; *link;) {
        if (fits_template(*link)) {
            store_constant(pattern, (*link)->offset, (*link)->type, (*link)->value);
            *link = (*link)->next;
        } else {
            link = &(*link)->next;
        }
    }
    return new_node(N_ASSIGN, variable->type, variable, make_variable(pattern, variable->at), variable->at);
}

Node *initialize_local(Symbol *symbol) {
    Initializer *state = read_initializer(symbol);
    char *at = symbol->at;
    Node *variable = make_variable(symbol, at), *block = new_node(N_BLOCK, void_type, NULL, NULL, at);
    if (!is_aggregate(symbol->type)) {
        Node *value = state->first ? state->first->value : make_number(symbol->type, 0, at);
        return new_node(N_ASSIGN, symbol->type, variable, value, at);
    }
    block->left = groundwork(state, variable);
    Node **tail = block->left ? &block->left->next : &block->left;
    for (Store *each = state->first; each; each = each->next) {
        if (!each->value && each->type->bit_width) continue;
        Node *part = make_part(variable, each->offset, each->type, at);
        *tail = each->value ? new_node(N_ASSIGN, each->type, part, each->value, at) : zeroing(part);
        if ((*tail)->depth >= block->depth) block->depth = (*tail)->depth + 1;
        tail = &(*tail)->next;
    }
    return block;
}

Node *compound_literal(Type *type, char *at) {
    if (!function || in_static_initializer) {
        Symbol *object = new_static(intern_text("literal"), type, at);
        initialize_static(object);
        object->is_literal = 1;
        return make_variable(object, at);
    }
    Symbol *symbol = new_symbol(S_LOCAL, NULL, type, at);
    Node *stores = initialize_local(symbol);
    return make_dereference(make_comma(stores, make_address(make_variable(symbol, at), at), at), at);
}
