/* Letter case, for the Latin, Greek and Cyrillic alphabets. A character that is not known here fails. */

/* The same letter in the other case, or 0 if c has no such partner. */
static int other_case(int c) {
    static const struct { short first, last, distance; } capitals[] = { /* at a distance of 1, cases alternate */
        {'A', 'Z', 32},     {0xC0, 0xD6, 32},   {0xD8, 0xDE, 32},   {0x100, 0x12E, 1},  {0x132, 0x136, 1},
        {0x139, 0x147, 1},  {0x14A, 0x176, 1},  {0x178, 0x178, -121}, {0x179, 0x17D, 1}, {0x218, 0x21A, 1},
        {0x386, 0x386, 38}, {0x388, 0x38A, 37}, {0x38C, 0x38C, 64}, {0x38E, 0x38F, 63}, {0x391, 0x3A1, 32},
        {0x3A4, 0x3AB, 32}, {0x400, 0x40F, 80}, {0x410, 0x42F, 32}, {0x490, 0x4BE, 1},  {0x1EA0, 0x1EFE, 1},
    };
    for (size_t i = 0; i < sizeof capitals / sizeof *capitals; i++) {
        int first = capitals[i].first, last = capitals[i].last, distance = capitals[i].distance;
        if (distance == 1 && c >= first && c <= last + 1) return first + ((c - first) ^ 1);
        if (c >= first && c <= last) return c + distance;
        if (c >= first + distance && c <= last + distance) return c - distance;
    }
    return 0;
}

typedef enum { SYMBOL, DIGIT, CASELESS, SMALL, CAPITAL } Kind;

static Kind kind_of(int c) {
    if (c < 0x80) return is_ascii_digit(c) ? DIGIT : !is_ascii_letter(c) ? SYMBOL : c < 'a' ? CAPITAL : SMALL;
    if (c == 0xDF) return SMALL;
    int other = other_case(c);
    bool small_comes_first = c == 0xFF || c == 0x178;
    if (other) return (c < other) != small_comes_first ? CAPITAL : SMALL;
    if ((c >= 0x3041 && c <= 0x3096) || (c >= 0x30A1 && c <= 0x30FA)) return CASELESS;
    if ((c >= 0x4E00 && c <= 0x9FFF) || (c >= 0xAC00 && c <= 0xD7A3)) return CASELESS;
    if ((c >= 0xA0 && c <= 0xA9) || (c >= 0x2000 && c <= 0x205F) || (c >= 0x20A0 && c <= 0x20BF)) return SYMBOL;
    if (c != 0xAB && c != 0xB0 && c != 0xBB && c != 0xBF && c != 0xD7) fail("a character's letter case is not known");
    return SYMBOL;
}

/* Each word's first letter takes one case, and its other letters another. */
static Text recased(Text text, Kind first, Kind others) {
    TextList parts = {0};
    for (Kind wanted = first; *text; text = next_character(text)) {
        int c = code_point(text);
        Kind kind = kind_of(c);
        if (kind < SMALL || kind == wanted) text_list_append(&parts, int_from_code(c));
        else if (c == 0xDF) text_list_append(&parts, others == CAPITAL ? "SS" : "Ss");
        else text_list_append(&parts, int_from_code(other_case(c)));
        wanted = kind < SMALL ? first : others;
    }
    return text_join("", parts);
}

static Text text_upper(Text text) { return recased(text, CAPITAL, CAPITAL); }

static Text text_lower(Text text) { return recased(text, SMALL, SMALL); }

static Text text_title(Text text) { return recased(text, CAPITAL, SMALL); }

/* A bit for each kind of character in the text. */
static int kinds_in(Text text) {
    int kinds = 0;
    for (; *text; text = next_character(text)) kinds |= 1 << kind_of(code_point(text));
    return kinds;
}

static bool text_is_digit(Text text) { return kinds_in(text) == 1 << DIGIT; }

static bool text_is_letter(Text text) { return *text && !(kinds_in(text) & (1 << SYMBOL | 1 << DIGIT)); }

static bool text_is_upper(Text text) { return (kinds_in(text) & (1 << SMALL | 1 << CAPITAL)) == 1 << CAPITAL; }

static bool text_is_lower(Text text) { return (kinds_in(text) & (1 << SMALL | 1 << CAPITAL)) == 1 << SMALL; }
