/* Failure, memory and the command line, in exported C. */

static void fail(const char *cause) {
    fprintf(stderr, "%s\n", cause);
    abort();
}

static void fail_to_divide(const char *cause) { fail(cause); }

typedef struct Block { struct Block *next; int64_t contents[]; } Block;

static _Thread_local Block *blocks;

static void *allocate(size_t size) {
    Block *block = malloc(sizeof(Block) + size);
    if (!block) fail("out of memory");
    block->next = blocks;
    blocks = block;
    return block->contents;
}

static void free_blocks(void) {
    for (Block *next; blocks; blocks = next) {
        next = blocks->next;
        free(blocks);
    }
}

static Int int_parse(const char *word) {
    char *end;
    Int n = strtoull(word, &end, strstr(word, "0x") ? 16 : 10);
    if (end == word || *end) fail("an argument is not an integer");
    return n;
}

static bool bool_parse(const char *word) { return !strcmp(word, "true") || (strcmp(word, "false") && int_parse(word)); }

static Text text_parse(const char *word) { return word; }

/* From 3,1,2 or [3, 1, 2]. */
static List list_parse(char *word) {
    List list = {0};
    for (word = strtok(word, "[, ]"); word; word = strtok(NULL, "[, ]")) list_append(&list, item_parse(word));
    return list;
}

static const uint8_t *to_bytes(IntList list) {
    uint8_t *bytes = allocate(list.length);
    for (int i = 0; i < list.length; i++) {
        if ((uint64_t)list.items[i] > 0xFF) fail("an item is not a byte");
        bytes[i] = list.items[i];
    }
    return bytes;
}

static void int_print(Int n) { printf("%s%llu", int_abs(n) == n ? "" : "-", (unsigned long long)int_abs(n)); }

static void bool_print(bool truth) { printf(truth ? "true" : "false"); }

static void text_print(Text text) { printf("%s", text); }

static void list_print(List list) {
    printf("[");
    for (int i = 0; i < list.length; i++) {
        if (i > 0) printf(", ");
        item_print(list.items[i]);
    }
    printf("]");
}
