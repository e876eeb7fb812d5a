/* One zeroed region serves all allocation. Lasting objects grow up from its bottom, and those that die with the current
 * top-level declaration (trees and instructions) grow down from its top. */

enum { REGION_POINTERS = 13 << 20, NAME_BUCKETS = 1 << 14 };

static char *lasting_end, *brief_start, *region_end;
static Name **name_buckets;

static void start_memory(void) {
    int size = REGION_POINTERS * sizeof(void *);
    lasting_end = sbrk(size);
    if (lasting_end == (char *)-1) _exit(2);
    brief_start = region_end = lasting_end + size;
    name_buckets = allocate(NAME_BUCKETS * sizeof(Name *));
}

int round_up(int size, int alignment) { return (size + alignment - 1) & -alignment; }

static void run_out_of_memory(void) {
    char *message = "cc: error: out of memory: the source, or what its macros expand to, is too large\n";
    write(STDERR_FILENO, message, strlen(message));
    _exit(1);
}

void *allocate(int size) {
    char *start = lasting_end;
    if (size < 0 || size >= brief_start - start) run_out_of_memory();
    lasting_end += (size + sizeof(void *) - 1) & -sizeof(void *);
    return start;
}

void *allocate_briefly(int size) {
    if (size < 0 || size >= brief_start - lasting_end) run_out_of_memory();
    brief_start -= (size + sizeof(void *) - 1) & -sizeof(void *);
    return brief_start;
}

void release_brief_memory(void) {
    memset(brief_start, 0, region_end - brief_start);
    brief_start = region_end;
}

void push(Vector *vector, void *item) {
    if (vector->count == vector->capacity) {
        vector->capacity = vector->capacity * 2 + 2;
        void **items = allocate(vector->capacity * sizeof(void *));
        for (int i = 0; i < vector->count; i++) items[i] = vector->items[i];
        vector->items = items;
    }
    vector->items[vector->count++] = item;
}

static void merge_sort(void **items, void **spare, int count, int (*precedes)(void *, void *)) {
    int half = count / 2, left = 0, right = half;
    if (!half) return;
    merge_sort(items, spare, half, precedes);
    merge_sort(items + half, spare, count - half, precedes);
    for (int i = 0; i < half; i++) spare[i] = items[i];
    for (int i = 0; left < half; i++)
        items[i] = right < count && precedes(items[right], spare[left]) ? items[right++] : spare[left++];
}

/* A stable sort. */
void sort(Vector *vector, int (*precedes)(void *, void *)) {
    merge_sort(vector->items, allocate_briefly(vector->count * sizeof(void *)), vector->count, precedes);
}

Name *intern(char *text, int length) {
    unsigned hash = 0;
    for (int i = 0; i < length; i++) hash = hash * 131 + (unsigned char)text[i];
    Name **bucket = name_buckets + hash % NAME_BUCKETS;
    Name *name;
    for (name = *bucket; name; name = name->next)
        if (name->hash == hash && name->length == length && !memcmp(name->text, text, length)) return name;
    name = allocate(sizeof(Name));
    name->text = memcpy(allocate(length + 1), text, length);
    name->length = length;
    name->hash = hash;
    name->next = *bucket;
    return *bucket = name;
}

Name *intern_text(char *text) { return intern(text, strlen(text)); }
