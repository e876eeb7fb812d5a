/* Growing buffers of formatted text. */

enum { OUTPUT_CHUNK = 1 << 16 };

Buffer output;

void append_byte(Buffer *buffer, int byte) {
    if (buffer->length == buffer->capacity) {
        buffer->capacity = buffer->capacity * 2 + 64;
        char *text = allocate(buffer->capacity);
        if (buffer->length) memcpy(text, buffer->text, buffer->length);
        buffer->text = text;
    }
    buffer->text[buffer->length++] = byte;
}

static void append_digits(Buffer *buffer, unsigned value, unsigned radix) {
    if (value >= radix) append_digits(buffer, value / radix, radix);
    append_byte(buffer, "0123456789ABCDEF"[value % radix]);
}

static void append_text(Buffer *buffer, char *text) {
    while (*text) append_byte(buffer, *text++);
}

/* Like printf, with %s, %c, %d and %x, and %N for a Name, %T for a Type and %L for a Symbol's label. */
void append_list(Buffer *buffer, char *format, va_list values) {
    for (; *format; format++) {
        if (*format != '%') {
            append_byte(buffer, *format);
            continue;
        }
        switch (*++format) {
        case 's': append_text(buffer, va_arg(values, char *)); break;
        case 'c': append_byte(buffer, va_arg(values, int)); break;
        case 'x': append_digits(buffer, va_arg(values, unsigned), 16); break;
        case 'N': append_text(buffer, va_arg(values, Name *)->text); break;
        case 'T': append_type(buffer, va_arg(values, Type *)); break;
        case 'L': append_label(buffer, va_arg(values, Symbol *)); break;
        case 'd': {
            int value = va_arg(values, int);
            if (value < 0) append_byte(buffer, '-');
            append_digits(buffer, value < 0 ? -(unsigned)value : (unsigned)value, 10);
        }
        }
    }
}

void append(Buffer *buffer, char *format, ...) {
    va_list values;
    va_start(values, format);
    append_list(buffer, format, values);
    va_end(values);
}

/* Empties the buffer into a Name. */
Name *take_name(Buffer *buffer) {
    int length = buffer->length;
    buffer->length = 0;
    return intern(length ? buffer->text : "", length);
}

void flush(Buffer *buffer, int descriptor) {
    for (int done = 0; done < buffer->length;) {
        int count = write(descriptor, buffer->text + done, buffer->length - done);
        if (count <= 0) _exit(2);
        done += count;
    }
    buffer->length = 0;
}

void print(char *format, ...) {
    va_list values;
    va_start(values, format);
    append_list(&output, format, values);
    va_end(values);
    if (output.length >= OUTPUT_CHUNK) flush(&output, STDOUT_FILENO);
}
