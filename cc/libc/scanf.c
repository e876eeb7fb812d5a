/* Formatted input. */
#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "internal.h"

typedef struct Scanner {
    FILE *stream;
    va_list values; /* all of them, for conversions such as %2$d */
    int count;   /* of the characters taken */
    int allowed; /* how many more the conversion in hand may take */
    int has_ended;
} Scanner;

static int peek(Scanner *scanner) {
    int c = scanner->allowed ? fgetc(scanner->stream) : EOF;
    if (c != EOF) scanner->stream->next--;
    else if (scanner->allowed) scanner->has_ended = 1;
    return c;
}

/* Follows a peek that found a character. */
static int take(Scanner *scanner) {
    scanner->count++;
    scanner->allowed--;
    return *scanner->stream->next++;
}

static int takes(Scanner *scanner, int c) { return peek(scanner) == c && take(scanner); }

static void skip_space(Scanner *scanner) {
    while (isspace(peek(scanner))) take(scanner);
}

static int scan_integer(Scanner *scanner, int radix, void *target, int size) {
    unsigned long long value = 0;
    int is_negative = !takes(scanner, '+') && takes(scanner, '-'), has_digits = takes(scanner, '0');
    if (has_digits && (!radix || radix == 16) && (takes(scanner, 'x') || takes(scanner, 'X'))) radix = 16;
    if (!radix) radix = has_digits ? 8 : 10;
    for (; __digit_value(peek(scanner)) < radix; has_digits = 1) value = value * radix + __digit_value(take(scanner));
    if (has_digits && target) __store_integer(target, size, is_negative ? -value : value);
    return has_digits;
}

/* Reads the set after a '[', and returns the place of its ']'. */
static const char *read_set(const char *format, char *accepts) {
    int is_wanted = *format != '^';
    const unsigned char *first = (const unsigned char *)format + !is_wanted, *each = first;
    memset(accepts, !is_wanted, UCHAR_MAX + 1);
    for (; *each && (*each != ']' || each == first); each++) {
        int is_range = *each == '-' && each != first && each[1] != ']' && each[-1] <= each[1];
        if (is_range) memset(accepts + each[-1], is_wanted, each[1] - each[-1]);
        else accepts[*each] = is_wanted;
    }
    return (const char *)each;
}

/* %c, %s or %[, whose set `*format` is moved past. */
static int scan_text(Scanner *scanner, const char **format, char *target) {
    char accepts[UCHAR_MAX + 1];
    int conversion = **format, length = 0;
    if (conversion == '[') *format = read_set(*format + 1, accepts);
    for (int c; (c = peek(scanner)) != EOF && (conversion == '[' ? accepts[c] : conversion == 'c' || !isspace(c));) {
        take(scanner);
        if (target) target[length] = c;
        length++;
    }
    if (target && length && conversion != 'c') target[length] = 0;
    return length && **format;
}

/* Carries out the conversion whose '%' is at `*format`. Returns how many values it stored, or EOF if it failed. */
static int convert(Scanner *scanner, const char **format, va_list *values) {
    ++*format;
    int position = __position(format);
    if (position) *values = scanner->values;
    for (; position > 1; position--) va_arg(*values, void *);
    int stores = **format != '*', width = 0, has_matched = 0;
    for (*format += !stores; isdigit(**format); ++*format) width = 10 * width + **format - '0';
    int size = __integer_size(format), conversion = **format;
    void *target = stores && conversion != '%' ? va_arg(*values, void *) : NULL;
    if (!strchr("c[n", conversion)) skip_space(scanner);
    scanner->allowed = width ? width : conversion == 'c' ? 1 : INT_MAX;
    switch (conversion) {
    case 'd': case 'u': has_matched = scan_integer(scanner, 10, target, size); break;
    case 'x': case 'X': case 'p': has_matched = scan_integer(scanner, 16, target, size); break;
    case 'o': has_matched = scan_integer(scanner, 8, target, size); break;
    case 'i': has_matched = scan_integer(scanner, 0, target, size); break;
    case 'c': case 's': case '[': has_matched = scan_text(scanner, format, target); break;
    case '%': has_matched = takes(scanner, '%'); break;
    case 'n':
        if (target) __store_integer(target, size, scanner->count);
        return 0;
    }
    return has_matched ? target != NULL : EOF;
}

int vfscanf(FILE *stream, const char *format, va_list values) {
    Scanner scanner = {stream, values};
    int stored = 0;
    for (; *format; format++) {
        int result = 0;
        scanner.allowed = INT_MAX;
        if (isspace(*format)) skip_space(&scanner);
        else if (*format == '%') result = convert(&scanner, &format, &values);
        else if (!takes(&scanner, (unsigned char)*format)) result = EOF;
        if (result == EOF) return !stored && scanner.has_ended ? EOF : stored;
        stored += result;
    }
    return stored;
}

int vsscanf(const char *text, const char *format, va_list values) {
    unsigned char *start = (unsigned char *)text;
    return vfscanf(&(FILE){.flags = IS_STRING, .next = start, .filled = start + strlen(text)}, format, values);
}

int vscanf(const char *format, va_list values) { return vfscanf(stdin, format, values); }

int scanf(const char *format, ...) { RETURN_WITH_VALUES(vfscanf(stdin, format, values)); }
int fscanf(FILE *stream, const char *format, ...) { RETURN_WITH_VALUES(vfscanf(stream, format, values)); }
int sscanf(const char *text, const char *format, ...) { RETURN_WITH_VALUES(vsscanf(text, format, values)); }
