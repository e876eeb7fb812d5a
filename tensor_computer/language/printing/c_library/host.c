/* Failure and memory, in exported C. */

static void fail(const char *cause) {
    fprintf(stderr, "%s\n", cause);
    abort();
}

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
