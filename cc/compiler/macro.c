/* Defines and expands macros. An expansion is put back in front of the input and read again; until the T_MACRO_END
 * behind it is reached, the macro's own name is painted rather than expanded. */

enum { MAX_PARAMETERS = 255 };
enum MacroKind { OBJECT_LIKE, FUNCTION_LIKE, FILE_MACRO, LINE_MACRO, COUNTER_MACRO, PRAGMA_OPERATOR };

struct Macro {
    int kind, parameter_count, is_variadic;
    Token *body;
    int *uses; /* how often the body names each parameter */
};

typedef struct Argument {
    Token *tokens, *expanded;
    int is_expanded;
} Argument;

int in_condition;

static Token *pending;   /* read before the file is */
static int isolation;    /* while nonzero, the input ends with `pending` */
static Token end_of_list;
static int macro_work, counter;
static Buffer spelling;
static Name *defined_name;

void define_builtin_macros(void) {
    Token *name = lex_text("__FILE__ __LINE__ __COUNTER__ _Pragma", NULL);
    for (int kind = FILE_MACRO; name; name = name->next) {
        name->name->macro = allocate(sizeof(Macro));
        name->name->macro->kind = kind++;
    }
    defined_name = intern_text("defined");
    end_of_list.name = intern_text("");
}

static int has_code(Token *candidate, int code) { return candidate && candidate->name->code == code; }

/* parameters: "(" [name {"," name}] [[","] "..."] ")". Numbers the names, and returns the token after. */
static Token *macro_parameters(Token *open, Macro *macro, Vector *names) {
    Token *next = open->next;
    while (names->count || !has_code(next, ')')) {
        if (!next || (next->kind != T_WORD && !has_code(next, ELLIPSIS)))
            fail(next ? next->at : open->at, "expected a parameter name");
        Name *name = next->kind == T_WORD ? next->name : intern_text("__VA_ARGS__");
        if (name->parameter) fail(next->at, "duplicate macro parameter '%N'", name);
        if (names->count == MAX_PARAMETERS) fail(next->at, "more than %d macro parameters", MAX_PARAMETERS);
        push(names, name);
        name->parameter = names->count;
        if (next->kind == T_WORD) next = next->next;
        macro->is_variadic = has_code(next, ELLIPSIS);
        if (macro->is_variadic) next = next->next;
        if (has_code(next, ')')) break;
        if (macro->is_variadic || !has_code(next, ','))
            fail(next ? next->at : open->at, "expected ')' after parameters");
        next = next->next;
    }
    macro->kind = FUNCTION_LIKE;
    macro->parameter_count = names->count;
    macro->uses = allocate(names->count * sizeof(int));
    return next->next;
}

static int same_macro(Macro *a, Macro *b) {
    Token *x = a->body, *y = b->body;
    for (; x && y && x->name == y->name; y = y->next) x = x->next;
    return !x && !y && a->kind == b->kind && a->parameter_count == b->parameter_count;
}

static Vector parameter_names;

/* `line` is what follows #define. */
void define_macro(Token *line, char *at) {
    if (!line || line->kind != T_WORD || line->name == defined_name)
        fail(line ? line->at : at, "expected a macro name");
    Macro *macro = allocate(sizeof(Macro));
    macro->body = line->next;
    if (has_code(macro->body, '(') && !macro->body->follows_space)
        macro->body = macro_parameters(macro->body, macro, &parameter_names);
    for (Token *part = macro->body; part; part = part->next) {
        if (part->name->parameter) {
            part->kind = T_PARAMETER;
            part->parameter = part->name->parameter - 1;
            macro->uses[part->parameter]++;
        }
        if (has_code(part, PASTE) && (part == macro->body || !part->next))
            fail(part->at, "'##' cannot be at either end of a macro");
        if (has_code(part, '#') && macro->kind == FUNCTION_LIKE && !(part->next && part->next->name->parameter))
            fail(part->at, "'#' is not followed by a macro parameter");
    }
    while (parameter_names.count) ((Name *)parameter_names.items[--parameter_names.count])->parameter = 0;
    if (line->name->macro && !same_macro(line->name->macro, macro)) warn(line->at, "'%N' redefined", line->name);
    line->name->macro = macro;
}

static Token *next_unexpanded(void) {
    while (pending) {
        Token *next = pending;
        pending = next->next;
        if (++macro_work > MAX_MACRO_WORK) fail(next->at, "macros expand to more than %d tokens", MAX_MACRO_WORK);
        if (next->kind == T_MACRO_END) {
            next->name->is_expanding = 0;
            continue;
        }
        if (next->name->is_expanding) next->is_painted = 1;
        return next;
    }
    return isolation ? &end_of_list : next_from_file();
}

static void put_back(Token *unread) {
    if (unread->kind == T_END) return;
    unread->next = pending;
    pending = unread;
}

/* Reads up to the closing parenthesis of an invocation. */
static Argument *read_arguments(Token *name, Macro *macro) {
    int count = 0, depth = 0, wanted = macro->parameter_count;
    Argument *arguments = allocate((wanted + 1) * sizeof(Argument));
    Token **tail = &arguments->tokens;
    for (;;) {
        Token *next = next_unexpanded();
        int code = next->name->code;
        if (next->kind == T_END) fail(name->at, "unterminated arguments of macro '%N'", name->name);
        if (code == ')' && !depth) break;
        depth += (code == '(') - (code == ')');
        if (code == ',' && !depth && !(macro->is_variadic && count == wanted - 1)) {
            if (++count >= wanted) break;
            tail = &arguments[count].tokens;
        } else {
            *tail = next;
            tail = &next->next;
            *tail = NULL;
        }
    }
    int given = count + (count || wanted || arguments->tokens);
    if (given > wanted || given < wanted - macro->is_variadic)
        fail(name->at, "too %s arguments: macro '%N' takes %d", given > wanted ? "many" : "few", name->name, wanted);
    return arguments;
}

void append_escaped(Buffer *buffer, char *text) {
    for (; *text; text++) {
        if (*text == '"' || *text == '\\') append_byte(buffer, '\\');
        append_byte(buffer, *text);
    }
}

/* Turns a token into the one that `spelling` holds. */
static Token *respelled(Token *changed, int kind) {
    changed->kind = kind;
    changed->name = take_name(&spelling);
    return changed;
}

static Token *stringified(Token *list, Token *hash) {
    append_byte(&spelling, '"');
    for (Token *part = list; part; part = part->next) {
        if (part != list && part->follows_space) append_byte(&spelling, ' ');
        if (part->kind == T_STRING || part->kind == T_CHARACTER) append_escaped(&spelling, part->name->text);
        else append(&spelling, "%N", part->name);
    }
    append_byte(&spelling, '"');
    return respelled(copy_token(hash), T_STRING);
}

static void paste(Token *left, Token *right, char *at) {
    Token joined;
    append(&spelling, "%N%N", left->name, right->name);
    char *text = take_name(&spelling)->text;
    int is_comment = text[0] == '/' && (text[1] == '/' || text[1] == '*');
    if (is_comment || *scan(text, &joined))
        fail(at, "pasting '%N' and '%N' does not give a valid token", left->name, right->name);
    left->name = joined.name;
    left->kind = joined.kind;
    left->is_painted = 0;
}

static Token *copy_list(Token *list) {
    Token *head = NULL, **tail = &head;
    for (; list; list = list->next) {
        *tail = copy_token(list);
        tail = &(*tail)->next;
    }
    return head;
}

/* An argument that is used once gives up its own tokens, so that nested invocations need no copies. */
static Token *argument_tokens(Argument *argument, int is_shared, int is_pasted) {
    if (is_pasted) return copy_list(argument->tokens);
    if (!is_shared) return expand_list(argument->tokens);
    if (!argument->is_expanded) argument->expanded = expand_list(copy_list(argument->tokens));
    argument->is_expanded = 1;
    return copy_list(argument->expanded);
}

/* Links the macro's body, with its arguments in place, after `tail`, and returns the new tail. */
static Token *substitute(Macro *macro, Argument *arguments, char *at, Token *tail) {
    int follows_paste = 0, left_is_empty = 0, follows_space = 0;
    for (Token *part = macro->body; part; part = part->next) {
        Token *piece;
        if (has_code(part, PASTE)) {
            follows_paste = 1;
            continue;
        }
        if (!follows_paste) follows_space = part->follows_space || (left_is_empty && follows_space);
        if (has_code(part, '#') && macro->kind == FUNCTION_LIKE) {
            part = part->next;
            piece = stringified(arguments[part->parameter].tokens, part);
            piece->at = at;
        } else if (part->kind == T_PARAMETER) {
            int is_pasted = follows_paste || has_code(part->next, PASTE);
            piece = argument_tokens(arguments + part->parameter, macro->uses[part->parameter] > 1, is_pasted);
            int is_rest = macro->is_variadic && part->parameter == macro->parameter_count - 1;
            if (follows_paste && is_rest && !left_is_empty && has_code(tail, ',')) { /* `, ## __VA_ARGS__` */
                if (!piece) tail->kind = T_MACRO_END; /* which is passed over */
                follows_space = piece && piece->follows_space;
                follows_paste = 0;
            }
        } else {
            piece = copy_token(part);
            piece->at = at;
        }
        int is_empty = !piece && (left_is_empty || !follows_paste);
        if (piece && follows_paste && !left_is_empty) {
            paste(tail, piece, at);
            piece = piece->next;
        } else if (piece) {
            piece->follows_space = follows_space;
        }
        for (tail->next = piece; tail->next;) tail = tail->next;
        left_is_empty = is_empty;
        follows_paste = 0;
    }
    return tail;
}

static void pragma_operator(Token *name) {
    int is_open = has_code(next_expanded(), '(');
    Token *string = next_expanded();
    if (!is_open || string->kind != T_STRING || !has_code(next_expanded(), ')'))
        fail(name->at, "_Pragma takes a string literal in parentheses");
    Name *path = intern_text("<_Pragma>"), *text = unquoted(string);
    char *copy = memcpy(allocate(text->length + 2), text->text, text->length);
    pragma(lex_text(make_source(path, copy, text->length)->text, name->at));
}

static void expand_builtin(Token *name, int kind) {
    Location location;
    locate(name->at, &location);
    if (kind == FILE_MACRO) {
        append_byte(&spelling, '"');
        append_escaped(&spelling, location.path->text);
        append_byte(&spelling, '"');
    } else {
        append(&spelling, "%d", kind == LINE_MACRO ? location.line : counter++);
    }
    put_back(respelled(name, kind == FILE_MACRO ? T_STRING : T_NUMBER));
}

/* Puts the expansion of `name` in front of the input, and says whether it has one. */
static int expand(Token *name) {
    Macro *macro = name->name->macro;
    Argument *arguments = NULL;
    if (macro->kind > FUNCTION_LIKE) {
        nest(name->at);
        if (macro->kind == PRAGMA_OPERATOR) pragma_operator(name);
        else expand_builtin(name, macro->kind);
        unnest();
        return 1;
    }
    if (macro->kind == FUNCTION_LIKE) {
        Token *open = next_unexpanded();
        if (!has_code(open, '(')) {
            put_back(open);
            return 0;
        }
        arguments = read_arguments(name, macro);
    }
    Token head;
    head.next = NULL;
    substitute(macro, arguments, name->at, &head)->next = name;
    name->kind = T_MACRO_END;
    name->name->is_expanding = 1;
    name->next = pending;
    pending = head.next;
    return 1;
}

/* "defined" name | "defined" "(" name ")" */
static Token *defined_operator(Token *word) {
    Token *name = next_unexpanded();
    int is_open = has_code(name, '(');
    if (is_open) name = next_unexpanded();
    if (name->kind != T_WORD || (is_open && !has_code(next_unexpanded(), ')')))
        fail(word->at, "'defined' takes one macro name");
    append(&spelling, "%d", name->name->macro != NULL);
    return respelled(word, T_NUMBER);
}

Token *next_expanded(void) {
    Token *next = next_unexpanded();
    int follows_space = next->follows_space;
    while (next->name->macro && !next->is_painted && expand(next)) {
        int is_empty = pending == next;
        next = next_unexpanded();
        if (is_empty) follows_space |= next->follows_space;
    }
    next->follows_space = follows_space;
    return in_condition && next->name == defined_name ? defined_operator(next) : next;
}

/* Expands a list on its own, reusing its tokens. */
Token *expand_list(Token *list) {
    Token *outer = pending, *head = NULL, **tail = &head;
    if (!list) return NULL;
    if (++isolation > MAX_MACRO_DEPTH) fail(list->at, "macros nested more than %d levels deep", MAX_MACRO_DEPTH);
    pending = list;
    for (Token *next = next_expanded(); next->kind != T_END; next = next_expanded()) {
        *tail = next;
        tail = &next->next;
    }
    *tail = NULL;
    isolation--;
    pending = outer;
    return head;
}
