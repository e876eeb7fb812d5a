/* Formatted output. */
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>

#include "internal.h"

/* In the order of FLAG_NAMES. */
enum { LEFT = 1, PLUS = 2, SPACE = 4, ALTERNATE = 8, ZEROS = 16, GROUPED = 32 /* which the C locale ignores */ };
static const char FLAG_NAMES[] = "-+ #0'";

enum { UNSTATED = -1, MOST_DIGITS = 22 };

typedef struct Printer {
    FILE *stream;
    const char *format; /* all of it, with all of its values, for conversions such as %2$d */
    va_list values;
    int count, has_newline, has_failed;
    int flags, width, precision; /* of the conversion in hand */
} Printer;

static void put_char(Printer *printer, int c) {
    FILE *stream = printer->stream;
    printer->count++;
    if (c == '\n') printer->has_newline = 1;
    if (stream->next < stream->room) {
        *stream->next++ = c;
    } else {
        char byte = c;
        printer->has_failed |= __put(stream, &byte, 1);
    }
}

static void put_text(Printer *printer, const char *text, int length) {
    for (int i = 0; i < length; i++) put_char(printer, text[i]);
}

static void put_repeated(Printer *printer, int c, int count) {
    for (; count > 0; count--) put_char(printer, c);
}

/* The spaces that belong on one side of a field of this length. */
static void pad(Printer *printer, int side, int length) {
    if ((printer->flags & LEFT) == side) put_repeated(printer, ' ', printer->width - length);
}

static void put_field(Printer *printer, const char *text, int length) {
    pad(printer, 0, length);
    put_text(printer, text, length);
    pad(printer, LEFT, length);
}

static void put_number(Printer *printer, unsigned long long value, const char *prefix, int conversion) {
    char digits[MOST_DIGITS], *end = digits + MOST_DIGITS, *first = end;
    const char *names = conversion == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    unsigned radix = conversion == 'o' ? 8 : conversion == 'x' || conversion == 'X' ? 16 : 10;
    while (value > UINT_MAX) {
        unsigned long long rest = value / radix;
        *--first = names[value - rest * radix];
        value = rest;
    }
    for (unsigned word = value; word; word /= radix) *--first = names[word % radix];
    int length = end - first + strlen(prefix);
    int zeros = (printer->precision == UNSTATED ? 1 : printer->precision) - (end - first);
    if (zeros <= 0) zeros = radix == 8 && printer->flags & ALTERNATE;
    if ((printer->flags & (ZEROS | LEFT)) == ZEROS && printer->precision == UNSTATED && length + zeros < printer->width)
        zeros = printer->width - length;
    pad(printer, 0, length + zeros);
    put_text(printer, prefix, length - (end - first));
    put_repeated(printer, '0', zeros);
    put_text(printer, first, end - first);
    pad(printer, LEFT, length + zeros);
}

static void put_integer(Printer *printer, int conversion, int size, va_list *values) {
    int is_signed = conversion == 'd' || conversion == 'i', flags = printer->flags;
    const char *prefix = "";
    long long value;
    if (size == sizeof(long long)) {
        value = va_arg(*values, long long);
    } else {
        int spare = CHAR_BIT * (sizeof(int) - size);
        unsigned word = va_arg(*values, unsigned) << spare;
        value = is_signed ? (long long)((int)word >> spare) : word >> spare;
    }
    if (is_signed) prefix = value < 0 ? "-" : flags & PLUS ? "+" : flags & SPACE ? " " : "";
    else if (value && flags & ALTERNATE) prefix = conversion == 'x' ? "0x" : conversion == 'X' ? "0X" : "";
    put_number(printer, *prefix == '-' ? -(unsigned long long)value : value, prefix, conversion);
}

static int utf8_length(unsigned point) { return point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4; }

/* As UTF-8. The precision limits the bytes, and no character is cut. */
static void put_wide(Printer *printer, const wchar_t *text) {
    unsigned length = 0, count = 0;
    while (text[count] && length + utf8_length(text[count]) <= (unsigned)printer->precision)
        length += utf8_length(text[count++]);
    pad(printer, 0, length);
    for (; count; count--, text++) {
        int more = utf8_length(*text) - 1;
        put_char(printer, more ? 0xFF80 >> more | *text >> 6 * more : *text);
        while (more--) put_char(printer, 0x80 | (*text >> 6 * more & 0x3F));
    }
    pad(printer, LEFT, length);
}

static int read_digits(const char **format) {
    int number = 0;
    for (; **format >= '0' && **format <= '9'; ++*format) number = 10 * number + **format - '0';
    return number;
}

int __position(const char **format) {
    const char *end = *format;
    int position = read_digits(&end);
    if (*end != '$') return 0;
    *format = end + 1;
    return position;
}

/* Whether the format takes the value at a position as a long long. Every other value is one word. */
static int is_long_long(const char *format, int position) {
    while ((format = strchr(format, '%'))) {
        format++;
        int is_wanted = __position(&format) == position;
        format += strspn(format, "-+ #'.*$0123456789");
        int size = __integer_size(&format);
        if (is_wanted) return size == sizeof(long long) && *format != 'n';
        format += *format == '%';
    }
    return 0;
}

/* Moves to the value at a position, counted from 1. Position 0 is the next value. */
static void seek_value(Printer *printer, int position, va_list *values) {
    if (position) *values = printer->values;
    for (int before = 1; before < position; before++) {
        if (is_long_long(printer->format, before)) va_arg(*values, long long);
        else va_arg(*values, int);
    }
}

static int read_amount(Printer *printer, const char **format, va_list *values) {
    if (**format != '*') return read_digits(format);
    ++*format;
    seek_value(printer, __position(format), values);
    return va_arg(*values, int);
}

/* Reads the flags, the width and the precision. */
static const char *read_layout(Printer *printer, const char *format, va_list *values) {
    printer->flags = 0;
    for (const char *flag; *format && *format <= '0' && (flag = strchr(FLAG_NAMES, *format)); format++)
        printer->flags |= 1 << (flag - FLAG_NAMES);
    printer->width = read_amount(printer, &format, values);
    if (printer->width < 0) {
        printer->flags |= LEFT;
        printer->width = -printer->width;
    }
    printer->precision = UNSTATED;
    if (*format == '.') {
        format++;
        int precision = read_amount(printer, &format, values);
        if (precision >= 0) printer->precision = precision;
    }
    return format;
}

int __integer_size(const char **format) {
    int letter = **format;
    if (letter != 'h' && letter != 'l' && letter != 'j' && letter != 'z' && letter != 't') return sizeof(int);
    int is_doubled = *++*format == letter;
    *format += is_doubled;
    if (letter == 'h') return is_doubled ? sizeof(char) : sizeof(short);
    return is_doubled || letter == 'j' ? sizeof(long long) : sizeof(int);
}

void __store_integer(void *target, int size, unsigned long long value) { memcpy(target, &value, size); }

/* Prints the conversion whose '%' has been read, and returns its end. */
static const char *convert(Printer *printer, const char *format, va_list *values) {
    const char *start = format - 1;
    int position = *format <= '9' ? __position(&format) : 0;
    format = read_layout(printer, format, values);
    if (position) seek_value(printer, position, values);
    int is_wide = *format == 'l', size = __integer_size(&format);
    switch (*format) {
    case 'd': case 'i': case 'u': case 'o': case 'x': case 'X': put_integer(printer, *format, size, values); break;
    case 'c': {
        wchar_t text[] = {va_arg(*values, int), 0};
        if (is_wide) put_wide(printer, text);
        else put_field(printer, (char *)text, 1);
        break;
    }
    case 's': {
        const void *text = va_arg(*values, void *);
        if (!text) put_field(printer, "(null)", strlen("(null)"));
        else if (is_wide) put_wide(printer, text);
        else put_field(printer, text, strnlen(text, printer->precision));
        break;
    }
    case 'p': {
        unsigned address = va_arg(*values, unsigned);
        if (address) put_number(printer, address, "0x", 'x');
        else put_field(printer, "(nil)", strlen("(nil)"));
        break;
    }
    case 'n': __store_integer(va_arg(*values, void *), size, printer->count); break;
    case '%': put_char(printer, '%'); break;
    case 0:
        errno = EINVAL;
        printer->has_failed = 1;
        return format;
    default: put_text(printer, start, format + 1 - start); /* floating point, or a mistake */
    }
    return format + 1;
}

int vfprintf(FILE *stream, const char *format, va_list values) {
    Printer printer = {stream, format, values};
    while (*format) {
        if (*format == '%') format = convert(&printer, format + 1, &values);
        else put_char(&printer, *format++);
    }
    return __end_output(stream, printer.has_newline) || printer.has_failed ? EOF : printer.count;
}

int vsnprintf(char *text, size_t size, const char *format, va_list values) {
    FILE stream = {.flags = IS_STRING, .next = (unsigned char *)text};
    if (size) stream.room = stream.next + (size > INT_MAX ? INT_MAX : size - 1);
    int count = vfprintf(&stream, format, values);
    if (size) *stream.next = 0;
    return count;
}

int vprintf(const char *format, va_list values) { return vfprintf(stdout, format, values); }
int vsprintf(char *text, const char *format, va_list values) { return vsnprintf(text, INT_MAX, format, values); }

int printf(const char *format, ...) { RETURN_WITH_VALUES(vfprintf(stdout, format, values)); }
int fprintf(FILE *stream, const char *format, ...) { RETURN_WITH_VALUES(vfprintf(stream, format, values)); }
int sprintf(char *text, const char *format, ...) { RETURN_WITH_VALUES(vsprintf(text, format, values)); }
int snprintf(char *text, size_t size, const char *format, ...) {
    RETURN_WITH_VALUES(vsnprintf(text, size, format, values));
}
