/* Gives numbers, characters and strings their values and types. */

enum { LAST_CODE_POINT = 0x10FFFF, FIRST_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, LAST_SURROGATE = 0xDFFF };

static Buffer units; /* the bytes of the literal being read */

static int digit_value(int c) {
    int letter = c | ('a' - 'A');
    return is_digit(c) ? c - '0' : letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : LARGEST_INT;
}

/* The first type from `kind` up that holds the value. */
static Type *literal_type(Wide *value, int kind, int is_unsigned, int is_decimal) {
    if (kind < TY_LONG_LONG && !value->high && !in_condition) {
        if (is_unsigned || (int)value->low >= 0) return integer_type(kind, is_unsigned);
        if (!is_decimal) return integer_type(kind, 1);
    }
    return integer_type(TY_LONG_LONG, is_unsigned || (int)value->high < 0);
}

/* Reads digits into `value`, and returns their end. */
static char *read_digits(char *c, int radix, Wide *value, char *at) {
    Wide low, factor;
    for (; digit_value(*c) < radix; c++) {
        if (!value->high && value->low < 1 << 24) {
            value->low = value->low * radix + digit_value(*c);
            continue;
        }
        wide_set(&factor, radix, 0);
        wide_set(&low, value->low, 0);
        wide_set(value, value->high, 0);
        wide_multiply(&low, &factor);
        wide_multiply(value, &factor);
        wide_set(&factor, digit_value(*c), 0);
        wide_add(&low, &factor);
        wide_set(&factor, low.high, 0);
        wide_add(value, &factor);
        if (value->high) fail(at, "the integer does not fit in 64 bits");
        wide_set(value, low.low, value->low);
    }
    return c;
}

Node *number_literal(void) {
    Token *number = advance();
    Node *node = make_number(int_type, 0, number->at);
    char *text = number->name->text;
    int prefix = text[0] == '0' ? text[1] | ('a' - 'A') : 0, kind = TY_INT, is_unsigned = 0;
    int radix = prefix == 'x' ? 16 : prefix == 'b' ? 2 : prefix ? 8 : 10;
    char *digits = radix == 16 || radix == 2 ? text + 2 : text;
    for (char *c = text; *c; c++)
        if (*c == '.' || (*c | ('a' - 'A')) == (radix == 16 ? 'p' : 'e'))
            fail(number->at, "floating point is not supported: '%s'", text);
    char *suffix = read_digits(digits, radix, &node->value, number->at);
    if (suffix == digits) fail(number->at, "invalid number '%s'", text);
    for (; *suffix; suffix++) {
        if ((*suffix == 'u' || *suffix == 'U') && !is_unsigned) {
            is_unsigned = 1;
        } else if ((*suffix == 'l' || *suffix == 'L') && kind == TY_INT) {
            kind = suffix[1] == *suffix ? TY_LONG_LONG : TY_LONG;
            suffix += kind == TY_LONG_LONG;
        } else {
            fail(number->at, "invalid number '%s'", text);
        }
    }
    node->type = literal_type(&node->value, kind, is_unsigned, radix == 10);
    return node;
}

static void append_unit(unsigned value, int size) {
    for (int i = 0; i < size; i++) append_byte(&units, value >> 8 * i);
}

/* As UTF-8, UTF-16 or UTF-32, by the size of a unit. */
static void append_code_point(unsigned point, int size) {
    if (size == 2 && point > 0xFFFF) {
        append_unit(FIRST_SURROGATE + ((point - 0x10000) >> 10), size);
        append_unit(LOW_SURROGATE + (point & 0x3FF), size);
    } else if (size > 1 || point < 0x80) {
        append_unit(point, size);
    } else {
        int more = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
        append_unit(0xFF80 >> more | point >> 6 * more, size);
        while (more--) append_unit(0x80 | (point >> 6 * more & 0x3F), size);
    }
}

static char *read_utf8(char *c, int size, char *at) {
    int first = (unsigned char)*c++, more = first >= 0xF0 ? 3 : first >= 0xE0 ? 2 : 1;
    unsigned point = first & 0x3F >> more;
    for (; more; more--) {
        if (first < 0xC0 || !continues_character(*c)) fail(at, "a wide literal holds text that is not UTF-8");
        point = point << 6 | (*c++ & 0x3F);
    }
    append_code_point(point, size);
    return c;
}

/* `c` follows a backslash. */
static char *read_escape(char *c, int size, char *at) {
    int letter = *c, is_universal = letter == 'u' || letter == 'U', is_octal = digit_value(letter) < 8;
    if (!is_universal && !is_octal && letter != 'x') {
        char *names = "abfnrtve", *known = strchr(names, letter);
        if (!known && !strchr("'\"?\\", letter)) warn(at, "unknown escape sequence");
        append_unit(known ? "\a\b\f\n\r\t\v\033"[known - names] : letter, size);
        return c + 1;
    }
    int radix = is_octal ? 8 : 16, most = is_octal ? 3 : letter == 'u' ? 4 : letter == 'U' ? 8 : LARGEST_INT, count = 0;
    unsigned value = 0;
    for (c += !is_octal; count < most && digit_value(*c) < radix; count++) value = value * radix + digit_value(*c++);
    if (!count || (is_universal && count < most)) fail(at, "the escape sequence \\%c lacks digits", letter);
    if (is_universal && (value > LAST_CODE_POINT || (value >= FIRST_SURROGATE && value <= LAST_SURROGATE)))
        fail(at, "U+%x is not a character", value);
    if (!is_universal && size < WORD && value >> 8 * size) warn(at, "the escape sequence is out of range");
    if (is_universal) append_code_point(value, size);
    else append_unit(value, size);
    return c;
}

static void read_units(Token *literal, int size) {
    char *end = literal->name->text + literal->name->length - 1;
    for (char *c = strchr(literal->name->text, *end) + 1; c < end;) {
        if (*c == '\\') c = read_escape(c + 1, size, literal->at);
        else if (size > 1 && *c & 0x80) c = read_utf8(c, size, literal->at);
        else append_unit(*c++, size);
    }
}

static Type *unit_type(Token *literal) {
    char *text = literal->name->text;
    if (text[0] == 'u' && text[1] != '8') return integer_type(TY_SHORT, 1);
    return text[0] == 'L' ? int_type : text[0] == 'U' ? unsigned_type : char_type;
}

Node *character_literal(void) {
    Token *literal = advance();
    Type *type = unit_type(literal);
    int size = size_of(type), value = 0;
    units.length = 0;
    read_units(literal, size);
    if (!units.length) fail(literal->at, "empty character constant");
    if (size > 1) {
        for (int i = 1; i <= size; i++) value = (unsigned)value << 8 | (unsigned char)units.text[units.length - i];
        return make_number(type, value, literal->at);
    }
    for (int i = 0; i < units.length; i++) value = (unsigned)value << 8 | (unsigned char)units.text[i];
    return converted(make_number(units.length == 1 ? char_type : int_type, value, literal->at), int_type);
}

/* An array in the data that holds these bytes and a terminator. */
Node *string_object(Buffer *bytes, Type *element, char *at) {
    Symbol *symbol = new_static(intern_text("string"), array_of(element, bytes->length / size_of(element) + 1, at), at);
    symbol->is_literal = 1;
    reserve_bytes(symbol, size_of(symbol->type));
    if (bytes->length) memcpy(symbol->bytes, bytes->text, bytes->length);
    return make_variable(symbol, at);
}

/* Adjacent strings are joined, and are all wide if one is. */
Node *string_literal(void) {
    char *at = token->at;
    Type *element = char_type;
    for (Token *part = token; part->kind == T_STRING; part = part->next) {
        if (unit_type(part) == char_type) continue;
        if (element != char_type && element != unit_type(part))
            fail(part->at, "these kinds of string cannot be joined");
        element = unit_type(part);
    }
    units.length = 0;
    while (token->kind == T_STRING) read_units(advance(), size_of(element));
    return string_object(&units, element, at);
}
