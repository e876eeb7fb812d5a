/* Counts 100,000 random words in a hash table, and prints the ten most frequent. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 100000, BUCKETS = 1 << 14 };

typedef struct Entry {
    struct Entry *next;
    int count;
    char text[];
} Entry;

static Entry *buckets[BUCKETS], *entries[WORDS];
static int distinct;

static Entry *find(const char *text) {
    unsigned hash = 2166136261u;
    for (const char *c = text; *c; c++) hash = (hash ^ *c) * 16777619;
    Entry **link = &buckets[hash % BUCKETS];
    while (*link && strcmp((*link)->text, text)) link = &(*link)->next;
    if (!*link) {
        entries[distinct++] = *link = calloc(1, sizeof(Entry) + strlen(text) + 1);
        strcpy((*link)->text, text);
    }
    return *link;
}

static int by_frequency(const void *first, const void *second) {
    const Entry *a = *(Entry *const *)first, *b = *(Entry *const *)second;
    return a->count != b->count ? b->count - a->count : strcmp(a->text, b->text);
}

int main(void) {
    for (int i = 0; i < WORDS; i++) {
        char text[8] = "";
        for (int length = 2 + rand() % 5; length--;) text[length] = "etaoinshr"[rand() % 9];
        find(text)->count++;
    }
    qsort(entries, distinct, sizeof *entries, by_frequency);
    for (int i = 0; i < 10; i++) printf("%6d %s\n", entries[i]->count, entries[i]->text);
}
