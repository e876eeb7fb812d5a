/* Reads source files, and turns a place in one into a diagnostic. */

enum { EXCERPT_REACH = 80, MAX_WARNINGS = 50 };

static Vector sources; /* in order of address */
static Buffer message, report;
static int nesting, warnings;

/* Takes over `text`, which has room for two more bytes: drops a byte-order mark, unifies line ends, splices lines. */
Source *make_source(Name *path, char *text, int length) {
    Source *source = allocate(sizeof(Source));
    char *from = text, *end = text + length, *to = text, *zero = NULL;
    if (length >= 3 && !memcmp(text, "\357\273\277", 3)) from += 3;
    push(&source->lines, to);
    while (from < end) {
        int c = *from++;
        if (c != '\n' && c != '\r') {
            if (!c && !zero) zero = to;
            *to++ = c;
            continue;
        }
        if (c == '\r' && *from == '\n') from++;
        char *line = source->lines.items[source->lines.count - 1], *blank = to;
        while (blank > line && (blank[-1] == ' ' || blank[-1] == '\t')) blank--;
        if (blank > line && blank[-1] == '\\') to = blank - 1;
        else *to++ = '\n';
        push(&source->lines, to);
    }
    if (to == text || to[-1] != '\n') *to++ = '\n';
    else source->lines.count--;
    *to = 0;
    source->path = path;
    source->text = text;
    source->end = to;
    push(&sources, source);
    if (zero) fail(zero, "the file holds a zero byte, so it is not UTF-8 text; save it as UTF-8");
    return source;
}

/* NULL if there is no such file. */
Source *read_source(Name *path) {
    if (path->source) return path->source;
    int descriptor = open(path->text, O_RDONLY);
    if (descriptor < 0) return NULL;
    int length = lseek(descriptor, 0, SEEK_END);
    if (length > MAX_SOURCE_BYTES) fail(NULL, "%N is larger than the limit of %d bytes", path, MAX_SOURCE_BYTES);
    if (length >= 0) {
        char *text = allocate(length + 2);
        lseek(descriptor, 0, SEEK_SET);
        if (read(descriptor, text, length) == length) path->source = make_source(path, text, length);
    }
    close(descriptor);
    return path->source;
}

/* The last of some ascending places that is at or before `at`. The items are places, or structs that begin with one. */
static int search(Vector *starts, char *at, int holds_structs) {
    int low = 0, high = starts->count - 1;
    while (low < high) {
        int middle = (low + high + 1) / 2;
        char *start = holds_structs ? *(char **)starts->items[middle] : (char *)starts->items[middle];
        if (start <= at) low = middle;
        else high = middle - 1;
    }
    return low;
}

/* Counts from 1. */
int physical_line(Source *source, char *at) { return search(&source->lines, at, 0) + 1; }

void locate(char *at, Location *location) {
    Source *source = sources.items[search(&sources, at, 1)];
    int line = physical_line(source, at);
    location->path = source->path;
    location->line = line;
    location->line_start = source->lines.items[line - 1];
    location->line_end = line < source->lines.count ? (char *)source->lines.items[line] : source->end;
    if (!source->renumberings.count) return;
    Renumbering *renumbering = source->renumberings.items[search(&source->renumberings, at, 1)];
    if (renumbering->start > at) return;
    location->path = renumbering->path;
    location->line += (unsigned)renumbering->shift;
}

static int continues_character(int byte) { return (byte & 0xC0) == 0x80; }

static void append_visible(Buffer *buffer, char *from, char *to) {
    for (; from < to; from++) append_byte(buffer, (unsigned char)*from < ' ' && *from != '\t' ? ' ' : *from);
}

/* The place and the message, the line, and a caret. Each of the three starts with `prefix`. */
void append_diagnostic(Buffer *buffer, char *at, char *prefix, char *severity, char *text) {
    Location location;
    locate(at, &location);
    char *start = location.line_start, *end = location.line_end;
    append(buffer, "%s", prefix);
    append_visible(buffer, location.path->text, location.path->text + location.path->length);
    append(buffer, ":%d:%d: %s: %s\n%s", location.line, (int)(at - start) + 1, severity, text, prefix);
    if (end > start && end[-1] == '\n') end--;
    if (at - start > EXCERPT_REACH) start = at - EXCERPT_REACH;
    if (end - at > EXCERPT_REACH) end = at + EXCERPT_REACH;
    while (start < at && continues_character(*start)) start++;
    while (end > at && continues_character(*end)) end--;
    append_visible(buffer, start, end);
    append(buffer, "\n%s", prefix);
    for (; start < at; start++)
        if (!continues_character(*start)) append_byte(buffer, *start == '\t' ? '\t' : ' ');
    append(buffer, "^\n");
}

static void diagnose(char *at, char *severity, char *format, va_list values) {
    append_list(&message, format, values);
    char *text = take_name(&message)->text;
    if (at) append_diagnostic(&report, at, "", severity, text);
    else append(&report, "cc: %s: %s\n", severity, text);
    flush(&report, STDERR_FILENO);
}

/* The first error ends the compilation. */
void fail(char *at, char *format, ...) {
    va_list values;
    va_start(values, format);
    diagnose(at, "error", format, values);
    _exit(1);
}

void warn(char *at, char *format, ...) {
    va_list values;
    va_start(values, format);
    if (warnings++ < MAX_WARNINGS) diagnose(at, "warning", format, values);
    va_end(values);
}

/* Brackets every recursion of the parser, which bounds the stack. */
void nest(char *at) {
    if (++nesting > MAX_NESTING) fail(at, "nested more than %d levels deep", MAX_NESTING);
}

void unnest(void) { nesting--; }
