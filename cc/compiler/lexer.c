/* Cuts text into preprocessing tokens. */

/* In the order of enum Code. Spellings joined by a backslash share a code. */
static char *SPELLINGS =
    "-> ++ -- << >> <= >= == != && || ... ##\\%:%: += -= *= /= %= &= |= ^= <<= >>= "
    "void _Bool char short int long signed\\__signed\\__signed__ unsigned "
    "struct union enum typeof\\__typeof__\\__typeof "
    "const\\__const\\__const__ volatile\\__volatile\\__volatile__ restrict\\__restrict\\__restrict__ "
    "typedef extern static auto register inline\\__inline\\__inline__ _Noreturn __attribute__\\__attribute "
    "float\\double\\_Complex\\_Imaginary "
    "_Atomic\\_Alignas\\_Thread_local\\__thread\\__int128\\__asm\\__asm__\\__label__\\__auto_type "
    "if else while do for switch case default break continue goto return "
    "sizeof _Alignof\\__alignof__\\__alignof _Generic _Static_assert __extension__ "
    "__func__\\__FUNCTION__\\__PRETTY_FUNCTION__ "
    "__builtin_expect __builtin_offsetof __builtin_va_start __builtin_va_arg "
    "__builtin_io_read __builtin_io_write __builtin_gpu_command __builtin_gpu_sync __builtin_halt ";

enum { BYTE_VALUES = 256, LONGEST_PUNCTUATOR = 4 };

static char continues_word[BYTE_VALUES], continues_punctuator[BYTE_VALUES];
static Name *single_characters[BYTE_VALUES];

int is_digit(int c) { return c >= '0' && c <= '9'; }

static void start_lexer(void) {
    for (int c = 0; c < BYTE_VALUES; c++) {
        char text = c;
        int letter = c | ('a' - 'A');
        continues_word[c] = (letter >= 'a' && letter <= 'z') || is_digit(c) || c == '_' || c == '$' || c >= 128;
        continues_punctuator[c] = c && strchr("><+-=&|.#%:", c);
        single_characters[c] = intern(&text, c != 0);
        if (c && strchr("[](){}.&*+-~!/%<>^|?:;=,#", c)) single_characters[c]->code = c;
    }
    int code = ARROW;
    for (char *start = SPELLINGS, *end = start; *end; end++) {
        if (*end != ' ' && *end != '\\') continue;
        intern(start, end - start)->code = code;
        code += *end == ' ';
        start = end + 1;
    }
    for (char *digraph = "<:[:>]<%{%>}%:#"; *digraph; digraph += 3) intern(digraph, 2)->code = digraph[2];
}

static char *skip_space(char *cursor) {
    for (;;) {
        int c = *cursor;
        if (c == ' ' || c == '\t' || c == '\f' || c == '\v') {
            cursor++;
        } else if (c == '/' && cursor[1] == '/') {
            while (*cursor && *cursor != '\n') cursor++;
        } else if (c == '/' && cursor[1] == '*') {
            char *start = cursor;
            for (cursor += 2; *cursor != '*' || cursor[1] != '/'; cursor++)
                if (!*cursor) fail(start, "unterminated comment");
            cursor += 2;
        } else {
            return cursor;
        }
    }
}

/* An unclosed quote makes the rest of its line one stray token, which is an error only if the parser meets it. */
static char *scan_quoted(char *quote, Token *token) {
    char *end = quote + 1;
    while (*end && *end != '\n' && *end != *quote) end += *end == '\\' && end[1] && end[1] != '\n' ? 2 : 1;
    token->kind = *end != *quote ? T_STRAY : *quote == '"' ? T_STRING : T_CHARACTER;
    return end + (*end == *quote);
}

static char *scan_number(char *end) {
    for (;; end++) {
        int is_sign = (*end == '+' || *end == '-') && strchr("eEpP", end[-1]);
        if (!continues_word[(unsigned char)*end] && *end != '.' && !is_sign) return end;
    }
}

static int is_literal_prefix(char *start, int length) {
    return length == 1 ? *start == 'L' || *start == 'u' || *start == 'U' : length == 2 && !memcmp(start, "u8", 2);
}

static Name *scan_punctuator(char *start) {
    int length = 1;
    while (length < LONGEST_PUNCTUATOR && continues_punctuator[(unsigned char)start[length]]) length++;
    for (; length > 1; length--) {
        Name *name = intern(start, length);
        if (name->code) return name;
    }
    return single_characters[(unsigned char)*start];
}

/* Reads the token at `cursor`, and returns where it ends. */
char *scan(char *cursor, Token *token) {
    char *start = skip_space(cursor), *end = start + 1;
    int c = (unsigned char)*start;
    token->at = start;
    token->follows_space = start != cursor;
    if (!c || c == '\n') {
        token->kind = c ? T_NEWLINE : T_END;
        token->name = single_characters[0];
        return c ? end : start;
    }
    if (is_digit(c) || (c == '.' && is_digit(*end))) {
        token->kind = T_NUMBER;
        end = scan_number(end);
    } else if (continues_word[c]) {
        token->kind = T_WORD;
        while (continues_word[(unsigned char)*end]) end++;
        if ((*end == '"' || *end == '\'') && is_literal_prefix(start, end - start)) end = scan_quoted(end, token);
    } else if (c == '"' || c == '\'') {
        end = scan_quoted(start, token);
    } else {
        token->name = scan_punctuator(start);
        token->kind = token->name->code ? T_PUNCTUATOR : T_STRAY;
        return start + token->name->length;
    }
    token->name = intern(start, end - start);
    return end;
}

Token *copy_token(Token *original) {
    Token *copy = allocate(sizeof(Token));
    copy->name = original->name;
    copy->at = original->at;
    copy->kind = original->kind;
    copy->follows_space = original->follows_space;
    copy->is_painted = original->is_painted;
    copy->parameter = original->parameter;
    return copy;
}
