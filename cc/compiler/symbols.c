/* Scopes, linkage and members. A Name points straight at what it means now, and leaving a scope restores it. */

enum { MEMBER_BUCKETS = 1 << 12 };

typedef struct Binding {
    Symbol *symbol, *hidden;
    int depth, hidden_depth;
    struct Binding *next;
} Binding;

/* Says which member of a record has a name, or holds it as an anonymous struct or union. */
typedef struct MemberEntry {
    Record *record;
    Name *name;
    Member *member;
    struct MemberEntry *next;
} MemberEntry;

Vector static_symbols;
int scope_depth;

static Binding *bindings;
static MemberEntry *member_buckets[MEMBER_BUCKETS];
static int static_serial;

static Symbol **slot_of(Symbol *symbol) { return symbol->kind == S_TAG ? &symbol->name->tag : &symbol->name->symbol; }

void enter_scope(void) { scope_depth++; }

void leave_scope(void) {
    for (; bindings && bindings->depth == scope_depth; bindings = bindings->next) {
        *slot_of(bindings->symbol) = bindings->hidden;
        bindings->symbol->depth = bindings->hidden_depth;
    }
    scope_depth--;
}

void bind(Symbol *symbol) {
    Binding *binding = allocate(sizeof(Binding));
    binding->symbol = symbol;
    binding->hidden = *slot_of(symbol);
    binding->hidden_depth = symbol->depth; /* a symbol with linkage may be bound in several scopes at once */
    binding->depth = symbol->depth = scope_depth;
    binding->next = bindings;
    bindings = binding;
    *slot_of(symbol) = symbol;
}

/* Those of this scope. */
void list_tags_and_enumerators(Vector *found) {
    for (Binding *each = bindings; each && each->depth == scope_depth; each = each->next)
        if (each->symbol->kind >= S_ENUMERATOR) push(found, each->symbol);
}

int is_in_this_scope(Symbol *symbol) { return symbol && symbol->depth == scope_depth; }

/* Binds a name that has no linkage. */
void declare(Symbol *symbol) {
    Symbol *old = symbol->name->symbol;
    if (is_in_this_scope(old) &&
        !(old->kind == S_TYPEDEF && symbol->kind == S_TYPEDEF && compatible(old->type, symbol->type)))
        fail(symbol->at, "redeclaration of '%N'", symbol->name);
    bind(symbol);
}

Symbol *new_symbol(int kind, Name *name, Type *type, char *at) {
    Symbol *symbol = allocate(sizeof(Symbol));
    symbol->kind = kind;
    symbol->name = name;
    symbol->type = type;
    symbol->at = at;
    if (kind == S_STATIC) push(&static_symbols, symbol);
    return symbol;
}

/* An object in the data that has no linkage: a static local or a literal. */
Symbol *new_static(Name *name, Type *type, char *at) {
    Symbol *symbol = new_symbol(S_STATIC, name, type, at);
    symbol->serial = ++static_serial;
    symbol->is_internal = symbol->is_defined = 1;
    return symbol;
}

/* Declares a function or object with linkage, merging it with its earlier declarations. */
Symbol *declare_linked(Name *name, Type *type, int storage, char *at) {
    Symbol *symbol = name->linked;
    if (is_in_this_scope(name->symbol) && name->symbol != symbol) fail(at, "redeclaration of '%N'", name);
    if (!symbol) {
        symbol = name->linked = new_symbol(S_STATIC, name, type, at);
        symbol->is_internal = storage == K_STATIC;
    }
    if (!compatible(symbol->type, type)) fail(at, "conflicting types for '%N': it was '%T'", name, symbol->type);
    if (storage == K_STATIC && !symbol->is_internal)
        fail(at, "static declaration of '%N' follows a non-static one", name);
    if (!storage && type->kind != TY_FUNCTION && symbol->is_internal)
        fail(at, "non-static declaration of '%N' follows a static one", name);
    if (type->kind == TY_FUNCTION ? type->has_prototype : is_complete(type)) symbol->type = type;
    if (name->symbol != symbol || !is_in_this_scope(symbol)) bind(symbol);
    return symbol;
}

/* A function of libc that generated code calls. */
Symbol *runtime_function(char *text, char *at) {
    Name *name = intern_text(text);
    if (!name->linked) name->linked = new_symbol(S_STATIC, name, derived_type(TY_FUNCTION, int_type, at), at);
    if (!name->linked->first_use) name->linked->first_use = at;
    return name->linked;
}

static MemberEntry **member_bucket(Record *record, Name *name) {
    return member_buckets + (name->hash + record->serial * 61u) % MEMBER_BUCKETS;
}

Member *find_member(Record *record, Name *name) {
    for (MemberEntry *each = *member_bucket(record, name); each; each = each->next)
        if (each->record == record && each->name == name) return each->member;
    return NULL;
}

static void add_names(Record *record, Member *member, Member *named, char *at) {
    if (!named->name) {
        if (named->type->kind != TY_RECORD) return;
        for (Member *inner = named->type->record->members; inner; inner = inner->next)
            add_names(record, member, inner, at);
        return;
    }
    if (find_member(record, named->name)) fail(at, "duplicate member '%N'", named->name);
    MemberEntry *added = allocate(sizeof(MemberEntry)), **bucket = member_bucket(record, named->name);
    added->record = record;
    added->name = named->name;
    added->member = member;
    added->next = *bucket;
    *bucket = added;
}

void add_member(Record *record, Member *member, char *at) { add_names(record, member, member, at); }
