/* Operations on text. It is UTF-8, and positions count characters, as Python's do. */

typedef const char *Text;

static Text next_character(Text text) {
    do text++;
    while ((*text & 0xC0) == 0x80);
    return text;
}

/* Of the first character. */
static int code_point(Text text) {
    int size = next_character(text) - text, code = *text & (size == 1 ? 0x7F : 0x7F >> size);
    for (int i = 1; i < size; i++) code = code << 6 | (text[i] & 0x3F);
    return code;
}

static Text text_between(Text start, Text end) {
    char *copy = allocate(end - start + 1);
    memcpy(copy, start, end - start);
    copy[end - start] = '\0';
    return copy;
}

static bool text_equal(Text a, Text b) { return strcmp(a, b) == 0; }

static bool text_less(Text a, Text b) { return strcmp(a, b) < 0; }

static Int text_length(Text text) {
    int length = 0;
    for (; *text; text = next_character(text)) length++;
    return length;
}

static Text text_drop(Text text, int64_t count) {
    for (int left = bound(count, text_length(text)); left > 0; left--) text = next_character(text);
    return text;
}

static Text text_take(Text text, int64_t count) { return text_between(text, text_drop(text, count)); }

static Text text_character(Text text, int64_t at) {
    text = text_drop(text, position(at, text_length(text)));
    return text_between(text, next_character(text));
}

static Text text_concatenate(Text a, Text b) {
    char *both = allocate(strlen(a) + strlen(b) + 1);
    return strcat(strcpy(both, a), b);
}

static TextList text_characters(Text text) {
    TextList characters = {0};
    for (; *text; text = next_character(text)) text_list_append(&characters, text_between(text, next_character(text)));
    return characters;
}

static Text text_join(Text separator, TextList parts) {
    size_t size = 1;
    for (int i = 0; i < parts.length; i++) size += strlen(separator) + strlen(parts.items[i]);
    char *joined = allocate(size), *end = joined;
    *end = '\0';
    for (int i = 0; i < parts.length; i++) {
        if (i > 0) end += strlen(strcpy(end, separator));
        end += strlen(strcpy(end, parts.items[i]));
    }
    return joined;
}

static Text text_reverse(Text text) { return text_join("", text_list_reverse(text_characters(text))); }

static Text text_every(Text text, int64_t stride) {
    return text_join("", text_list_every(text_characters(text), stride));
}

static Text text_repeat(Text text, int64_t times) {
    return text_join("", text_list_repeat(text_characters(text), times));
}

static Text text_pad_zeros(Text text, int64_t width) {
    return width > 0 ? text_concatenate(text_repeat("0", width - (int)text_length(text)), text) : text;
}

static TextList text_split(Text text, Text separator) {
    require(*separator);
    TextList parts = {0};
    for (Text end; (end = strstr(text, separator)); text = end + strlen(separator)) {
        text_list_append(&parts, text_between(text, end));
    }
    text_list_append(&parts, text);
    return parts;
}

static Text text_before(Text text, Text separator) { return text_split(text, separator).items[0]; }

static Text text_after(Text text, Text separator) {
    require(*separator);
    Text found = strstr(text, separator);
    return found ? found + strlen(separator) : text;
}

static Text last_match(Text text, Text part) {
    require(*part);
    Text last = NULL;
    for (; (text = strstr(text, part)); text++) last = text;
    return last;
}

static Text text_before_last(Text text, Text separator) {
    Text found = last_match(text, separator);
    return found ? text_between(text, found) : text;
}

static Text text_after_last(Text text, Text separator) {
    Text found = last_match(text, separator);
    return found ? found + strlen(separator) : text;
}

static Text text_replace(Text text, Text old, Text with) { return text_join(with, text_split(text, old)); }

static Int text_find(Text text, Text part) {
    Text found = strstr(text, part);
    return found ? text_length(text) - text_length(found) : (Int)-1;
}

static Int text_occurrences(Text text, Text part) {
    return *part ? (Int)text_split(text, part).length - 1 : text_length(text) + 1;
}

static bool text_has_text(Text text, Text part) { return strstr(text, part) != NULL; }

static bool text_starts_with(Text text, Text part) { return strncmp(text, part, strlen(part)) == 0; }

static bool text_ends_with(Text text, Text part) {
    return strlen(text) >= strlen(part) && strcmp(text + strlen(text) - strlen(part), part) == 0;
}

/* Unicode's white space. */
static bool is_space(int c) {
    if (c < 0x80) return (c >= '\t' && c <= '\r') || (c >= 0x1C && c <= ' ');
    return c == 0x85 || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x2028 || c == 0x2029 ||
           c == 0x202F || c == 0x205F || c == 0x3000;
}

static bool is_not_space(int c) { return !is_space(c); }

static bool is_ascii_digit(int c) { return c >= '0' && c <= '9'; }

static bool is_ascii_letter(int c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

/* The longest stretches of characters that pass a test. */
static TextList groups_of(Text text, bool (*test)(int)) {
    TextList groups = {0};
    while (*text) {
        Text start = text;
        while (*text && test(code_point(text))) text = next_character(text);
        if (text > start) text_list_append(&groups, text_between(start, text));
        else text = next_character(text);
    }
    return groups;
}

static TextList text_words(Text text) { return groups_of(text, is_not_space); }

static TextList text_digit_groups(Text text) { return groups_of(text, is_ascii_digit); }

static TextList text_letter_groups(Text text) { return groups_of(text, is_ascii_letter); }

static Text text_strip(Text text) {
    while (*text && is_space(code_point(text))) text = next_character(text);
    Text end = text;
    for (Text at = text; *at; at = next_character(at)) {
        if (!is_space(code_point(at))) end = next_character(at);
    }
    return text_between(text, end);
}

static Text int_to_text(Int n) {
    char digits[21], *end = digits + sizeof digits, *start = end;
    for (Int rest = int_abs(n); rest || start == end; rest = int_divide(rest, 10)) *--start = '0' + int_modulo(rest, 10);
    if (n != int_abs(n)) *--start = '-';
    return text_between(start, end);
}

static Int text_to_integer(Text text) {
    Text digits = text + (*text == '-' || *text == '+');
    require(*digits && strlen(digits) <= 18 && strspn(digits, "0123456789") == strlen(digits));
    Int n = 0;
    for (; *digits; digits++) n = 10 * n + (*digits - '0');
    return *text == '-' ? -n : n;
}

static Int text_code(Text text) {
    require(*text && !*next_character(text));
    return code_point(text);
}

static Text int_from_code(Int code) {
    if (code == 0) fail("text cannot hold the character NUL");
    require(code > 0 && code <= 0x10FFFF);
    char bytes[4];
    int size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (int i = size - 1; i > 0; i--, code >>= 6) bytes[i] = 0x80 | (code & 0x3F);
    bytes[0] = size == 1 ? code : (0xF00 >> size & 0xF0) | code;
    return text_between(bytes, bytes + size);
}
