/* Reads files and obeys their directives. */

static char *PREDEFINED =
    "__STDC__=1 __STDC_VERSION__=199901L __STDC_HOSTED__=1 __TENSOR_COMPUTER__=1 __ILP32__=1 __CHAR_BIT__=8 "
    "__SIZEOF_SHORT__=2 __SIZEOF_INT__=4 __SIZEOF_LONG__=4 __SIZEOF_LONG_LONG__=8 __SIZEOF_POINTER__=4 "
    "__INT_MAX__=2147483647 __LONG_MAX__=2147483647L __SIZE_TYPE__=unsigned __PTRDIFF_TYPE__=int __WCHAR_TYPE__=int "
    "__INTPTR_TYPE__=int __UINTPTR_TYPE__=unsigned "
    "__ORDER_LITTLE_ENDIAN__=1234 __ORDER_BIG_ENDIAN__=4321 __BYTE_ORDER__=1234 ";

/* In the order of DIRECTIVE_NAMES. */
enum Directive {
    D_IF, D_IFDEF, D_IFNDEF, D_ELIF, D_ELSE, D_ENDIF, D_DEFINE, D_UNDEF, D_INCLUDE, D_LINE, D_ERROR, D_WARNING,
    D_PRAGMA, DIRECTIVES
};
static char *DIRECTIVE_NAMES = "if ifdef ifndef elif else endif define undef include line error warning pragma";

/* An #if whose #endif is still to come. */
typedef struct Conditional {
    char *at;
    int was_taken, has_else, was_skipping;
    struct Conditional *outer;
} Conditional;

/* A file that is being read. */
typedef struct Reader {
    Source *source;
    char *cursor;
    Conditional *conditional;
    int depth;
    struct Reader *includer;
} Reader;

/* What #pragma push_macro set aside. */
typedef struct SavedMacro {
    Name *name;
    Macro *macro;
    struct SavedMacro *next;
} SavedMacro;

Vector include_folders;

static Name *directive_names[DIRECTIVES];
static Reader *reader;
static int starts_line = 1, is_skipping, included_bytes;
static SavedMacro *saved_macros;
static Buffer text_buffer;

/* The tokens up to the end of a line, which `*cursor` is left after. */
static Token *scan_line(char **cursor) {
    Token *head = NULL, **tail = &head;
    for (;;) {
        Token *next = allocate(sizeof(Token));
        *cursor = scan(*cursor, next);
        if (next->kind <= T_NEWLINE) return head;
        *tail = next;
        tail = &next->next;
    }
}

/* The tokens of one line of text, all placed at `at`. */
Token *lex_text(char *text, char *at) {
    Token *tokens = scan_line(&text);
    for (Token *each = tokens; each; each = each->next) each->at = at;
    return tokens;
}

static void skip_line(void) {
    Token ignored;
    do reader->cursor = scan(reader->cursor, &ignored);
    while (ignored.kind > T_NEWLINE);
}

static void define_option(char *option, int length) {
    char *text = memcpy(allocate(length + sizeof(" 1") + 1), option, length);
    char *equals = strchr(text, '=');
    if (equals) *equals = ' ';
    else memcpy(text + length, " 1", 2);
    char *cursor = make_source(intern_text("<command line>"), text, strlen(text))->text;
    define_macro(scan_line(&cursor), text);
}

/* NAME or NAME=VALUE */
static void predefine(char *option) { define_option(option, strlen(option)); }

static void start_preprocessor(void) {
    Token *name = lex_text(DIRECTIVE_NAMES, NULL);
    for (int i = 0; name; name = name->next) directive_names[i++] = name->name;
    define_builtin_macros();
    for (char *option = PREDEFINED; *option; option = strchr(option, ' ') + 1)
        define_option(option, strchr(option, ' ') - option);
    predefine("__DATE__=\"Jan  1 1970\""); /* the machine has no calendar */
    predefine("__TIME__=\"00:00:00\"");
}

static void enter_file(Source *source, char *at) {
    Reader *inner = allocate(sizeof(Reader));
    inner->source = source;
    inner->cursor = source->text;
    inner->includer = reader;
    inner->depth = reader ? reader->depth + 1 : 0;
    included_bytes += source->end - source->text;
    if (inner->depth > MAX_INCLUDE_DEPTH) fail(at, "#include nested more than %d levels deep", MAX_INCLUDE_DEPTH);
    if (included_bytes > MAX_INCLUDED_BYTES) fail(at, "more than %d bytes are included", MAX_INCLUDED_BYTES);
    reader = inner;
}

/* A string literal's text, with the escapes of quotes and backslashes undone. */
Name *unquoted(Token *string) {
    char *end = string->name->text + string->name->length - 1;
    for (char *c = strchr(string->name->text, '"') + 1; c < end; c++) {
        if (*c == '\\' && (c[1] == '"' || c[1] == '\\')) c++;
        append_byte(&text_buffer, *c);
    }
    return take_name(&text_buffer);
}

static Name *spelled(Token *from, Token *to) {
    for (Token *part = from; part != to; part = part->next)
        append(&text_buffer, part != from && part->follows_space ? " %N" : "%N", part->name);
    return take_name(&text_buffer);
}

static Source *find_in_folder(char *folder, int length, Name *file) {
    for (int i = 0; i < length; i++) append_byte(&text_buffer, folder[i]);
    append(&text_buffer, length && folder[length - 1] != '/' ? "/%N" : "%N", file);
    return read_source(take_name(&text_buffer));
}

static Source *find_include(Name *file, int is_quoted) {
    if (file->text[0] == '/') return read_source(file);
    char *includer = reader->source->path->text, *slash = strrchr(includer, '/');
    Source *source = is_quoted ? find_in_folder(includer, slash ? slash + 1 - includer : 0, file) : NULL;
    for (int i = 0; !source && i < include_folders.count; i++)
        source = find_in_folder(include_folders.items[i], strlen(include_folders.items[i]), file);
    return source;
}

static void include(Token *line, char *at) {
    if (line && line->kind == T_WORD) line = expand_list(line);
    Token *close = line;
    while (close && close->name->code != '>') close = close->next;
    int is_quoted = line && line->name->text[0] == '"' && line->kind == T_STRING;
    if (!is_quoted && !(close && line->name->code == '<')) fail(at, "#include expects \"FILE\" or <FILE>");
    Name *file = is_quoted ? intern(line->name->text + 1, line->name->length - 2) : spelled(line->next, close);
    Source *source = find_include(file, is_quoted);
    if (!source) {
        append(&text_buffer, " %N ", file);
        int is_floating = strstr(" float.h fenv.h complex.h tgmath.h ", take_name(&text_buffer)->text) != NULL;
        fail(line->at, is_floating ? "floating point is not supported, so there is no %N" : "cannot find '%N'", file);
    }
    if (!source->is_included_once) enter_file(source, at);
}

/* Parses the line as a constant expression in which every word is 0. */
static int condition_holds(Token *line, Token *directive_name) {
    in_condition = 1;
    Token **tail = &line;
    for (line = expand_list(line); *tail; tail = &(*tail)->next) {
        if ((*tail)->kind != T_WORD) continue;
        (*tail)->kind = T_NUMBER;
        (*tail)->name = intern_text("0");
    }
    *tail = copy_token(directive_name);
    (*tail)->kind = T_END;
    (*tail)->name = intern_text("");
    token = line;
    int holds = !is_zero(constant_expression());
    if (token->kind != T_END) unexpected("an operator");
    in_condition = 0;
    release_brief_memory();
    return holds;
}

static Name *macro_name(Token *line, char *at) {
    if (!line || line->kind != T_WORD) fail(line ? line->at : at, "expected a macro name");
    return line->name;
}

static void conditional_directive(int kind, Token *name) {
    Token *line = scan_line(&reader->cursor);
    Conditional *conditional = reader->conditional;
    if (kind <= D_IFNDEF) {
        conditional = allocate(sizeof(Conditional));
        conditional->at = name->at;
        conditional->was_taken = conditional->was_skipping = is_skipping;
        conditional->outer = reader->conditional;
        reader->conditional = conditional;
    }
    if (!conditional) fail(name->at, "#%N without #if", name->name);
    if (kind == D_ENDIF) {
        is_skipping = conditional->was_skipping;
        reader->conditional = conditional->outer;
        return;
    }
    if (conditional->has_else) fail(name->at, "#%N after #else", name->name);
    conditional->has_else = kind == D_ELSE;
    if (conditional->was_taken) is_skipping = 1;
    else if (kind == D_ELSE) is_skipping = 0;
    else if (kind == D_IF || kind == D_ELIF) is_skipping = !condition_holds(line, name);
    else is_skipping = !macro_name(line, name->at)->macro == (kind == D_IFDEF);
    if (!is_skipping) conditional->was_taken = 1;
}

static void renumber(Token *line, char *at) {
    Location location;
    Renumbering *renumbering = allocate(sizeof(Renumbering));
    int number = 0;
    if (!line) fail(at, "#line expects a line number");
    for (char *digit = line->name->text; *digit; digit++) {
        if (!is_digit(*digit) || number > (LARGEST_INT - (*digit - '0')) / 10)
            fail(line->at, "#line expects a line number");
        number = number * 10 + *digit - '0';
    }
    if (line->next && line->next->kind != T_STRING) fail(line->next->at, "#line expects a file name in quotes");
    locate(at, &location);
    renumbering->path = line->next ? unquoted(line->next) : location.path;
    renumbering->start = reader->cursor;
    renumbering->shift = number - physical_line(reader->source, reader->cursor - 1) - 1;
    Vector *earlier = &reader->source->renumberings; /* a file that is included again replaces its later ones */
    while (earlier->count && ((Renumbering *)earlier->items[earlier->count - 1])->start >= reader->cursor)
        earlier->count--;
    push(earlier, renumbering);
}

static void push_or_pop_macro(Token *line, int is_push) {
    Token *string = line->next && line->next->name->code == '(' ? line->next->next : NULL;
    if (!string || string->kind != T_STRING) fail(line->at, "%N takes a string literal in parentheses", line->name);
    Name *name = unquoted(string);
    if (is_push) {
        SavedMacro *saved = allocate(sizeof(SavedMacro));
        saved->name = name;
        saved->macro = name->macro;
        saved->next = saved_macros;
        saved_macros = saved;
        return;
    }
    SavedMacro **link = &saved_macros;
    while (*link && (*link)->name != name) link = &(*link)->next;
    if (!*link) return;
    name->macro = (*link)->macro;
    *link = (*link)->next;
}

/* Unknown pragmas are ignored, as the standard says, except those known to change a program's meaning. */
void pragma(Token *line) {
    char *word = line ? line->name->text : "";
    if (!strcmp(word, "once")) reader->source->is_included_once = 1;
    else if (!strcmp(word, "push_macro")) push_or_pop_macro(line, 1);
    else if (!strcmp(word, "pop_macro")) push_or_pop_macro(line, 0);
    else if (!strcmp(word, "pack") || !strcmp(word, "weak") || !strcmp(word, "scalar_storage_order"))
        fail(line->at, "#pragma %s is not supported", word);
}

/* Obeys the line whose '#' has been read. */
static void directive(void) {
    Token name;
    int kind = 0;
    reader->cursor = scan(reader->cursor, &name);
    if (name.kind <= T_NEWLINE) return;
    while (kind < DIRECTIVES && directive_names[kind] != name.name) kind++;
    if (kind <= D_ENDIF) {
        conditional_directive(kind, &name);
        return;
    }
    if (is_skipping) {
        skip_line();
        return;
    }
    Token *line = name.next = scan_line(&reader->cursor);
    switch (kind) {
    case D_DEFINE: define_macro(line, name.at); break;
    case D_UNDEF: macro_name(line, name.at)->macro = NULL; break;
    case D_INCLUDE: include(line, name.at); break;
    case D_LINE: renumber(expand_list(line), name.at); break;
    case D_ERROR: fail(name.at, "#%N", spelled(&name, NULL)); break;
    case D_WARNING: warn(name.at, "#%N", spelled(&name, NULL)); break;
    case D_PRAGMA: pragma(line); break;
    default:
        if (name.kind != T_NUMBER) fail(name.at, "unknown directive #%N", name.name);
        renumber(&name, name.at);
    }
}

/* The next token that is neither part of a directive nor skipped by one. */
Token *next_from_file(void) {
    Token *next = allocate(sizeof(Token));
    for (;;) {
        reader->cursor = scan(reader->cursor, next);
        if (next->kind == T_NEWLINE) {
            starts_line = 1;
        } else if (next->kind == T_END) {
            if (reader->conditional) fail(reader->conditional->at, "#if without #endif");
            next->at--;
            if (!reader->includer) return next;
            reader = reader->includer;
        } else if (starts_line && next->name->code == '#') {
            directive();
        } else if (is_skipping) {
            skip_line();
        } else {
            next->follows_space |= starts_line;
            starts_line = 0;
            return next;
        }
    }
}

/* All of a translation unit's tokens, the last being a T_END. */
static Token *preprocess(char *path) {
    Source *source = read_source(intern_text(path));
    if (!source) fail(NULL, "cannot read %s", path);
    enter_file(source, NULL);
    Token *head = next_expanded(), *tail = head;
    while (tail->kind != T_END) {
        Token *next = next_expanded();
        tail->next = next;
        tail = next;
    }
    tail->next = tail;
    return head;
}

static int would_join(Token *left, Token *right) {
    Token joined;
    if (left->name->code == '/' || left->name->code == '.') return right->kind != T_WORD;
    append(&text_buffer, "%N%N%c", left->name, right->name, 0);
    text_buffer.length = 0;
    scan(text_buffer.text, &joined);
    return joined.name != left->name;
}

/* Prints tokens as text that lexes to the same tokens, a line of source to a line. */
static void print_tokens(Token *tokens) {
    Location location;
    char *line = NULL;
    for (Token *previous = NULL; tokens->kind != T_END; tokens = tokens->next) {
        locate(tokens->at, &location);
        if (previous && location.line_start != line && tokens->follows_space) print("\n");
        else if (previous && (tokens->follows_space || would_join(previous, tokens))) print(" ");
        print("%N", tokens->name);
        line = location.line_start;
        previous = tokens;
    }
    print("\n");
}
