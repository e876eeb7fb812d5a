/* Failure, memory and the calling conventions, on the machine. `../../passing.py` is the other side of this. */

void fail(const char *cause);

void fail_to_divide(const char *cause);

extern unsigned __heap_size;

static void *allocate(size_t size) {
    static size_t used;
    size = (size + 3) & -4;
    if (size > __heap_size - used) fail("the program ran out of memory");
    used += size;
    return (char *)HEAP_START + used - size;
}

/* What does not fit is only counted, so that the caller learns how much room to give. */
typedef struct { int32_t *words; int at, room; } Stream;

static bool bool_read(Stream *stream) { return stream->words[stream->at++]; }

static Int int_read(Stream *stream) {
    Int n = *(Int *)(stream->words + stream->at);
    stream->at += sizeof n / 4;
    return n;
}

static Text text_read(Stream *stream) {
    Text text = (Text)(stream->words + stream->at + 1);
    stream->at += 2 + stream->words[stream->at] / 4;
    return text;
}

static IntList int_list_read(Stream *stream) {
    IntList list = {(Int *)(stream->words + stream->at + 1), stream->words[stream->at]};
    stream->at += 1 + list.length * (sizeof(Int) / 4);
    return list;
}

static List list_read(Stream *stream) {
    List list = {0};
    for (int left = stream->words[stream->at++]; left > 0; left--) list_append(&list, item_read(stream));
    return list;
}

static void word_write(Stream *stream, int32_t word) {
    if (stream->at < stream->room) stream->words[stream->at] = word;
    stream->at++;
}

static void bool_write(Stream *stream, bool truth) { word_write(stream, truth); }

static void int_write(Stream *stream, Int n) {
    word_write(stream, n);
    if (sizeof n > 4) word_write(stream, (uint64_t)n >> 32);
}

static void text_write(Stream *stream, Text text) {
    int size = strlen(text), words = size / 4 + 1;
    word_write(stream, size);
    if (stream->at + words <= stream->room) memcpy(stream->words + stream->at, text, size + 1);
    stream->at += words;
}

static void list_write(Stream *stream, List list) {
    word_write(stream, list.length);
    for (int i = 0; i < list.length; i++) item_write(stream, list.items[i]);
}

static List list_from_words(const int32_t *words, int length, Int mask) {
    Item *items = allocate(length * sizeof(Item));
    for (int i = 0; i < length; i++) items[i] = words[i] & mask;
    return (List){items, length};
}

static void list_to_words(List list, int32_t *words, int length) {
    if (list.length != length) fail("the result is not as long as the array that it replaces");
    for (int i = 0; i < length; i++) words[i] = list.items[i];
}
