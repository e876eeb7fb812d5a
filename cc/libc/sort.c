/* Sorting and searching. qsort is a stable merge sort, and a heapsort where there is no memory to merge in. */
#include <stdlib.h>
#include <string.h>

typedef int Compare(const void *, const void *);

typedef struct Sorting {
    size_t size;
    Compare *compare;
    char *spare;
    int holds_words; /* each item is one aligned word */
} Sorting;

static void merge_sort(Sorting *sorting, char *items, size_t count) {
    size_t size = sorting->size, half = count / 2;
    char *right = items + half * size, *right_end = items + count * size;
    if (half > 1) merge_sort(sorting, items, half);
    if (count - half > 1) merge_sort(sorting, right, count - half);
    char *left = memcpy(sorting->spare, items, half * size), *left_end = left + half * size;
    for (; left != left_end; items += size) {
        char *next = left;
        if (right != right_end && sorting->compare(left, right) > 0) {
            next = right;
            right += size;
        } else {
            left += size;
        }
        if (sorting->holds_words) *(int *)items = *(int *)next;
        else memcpy(items, next, size);
    }
}

static void swap(char *a, char *b, size_t size) {
    for (size_t i = 0; i < size; i++) {
        char byte = a[i];
        a[i] = b[i];
        b[i] = byte;
    }
}

static void sift_down(char *items, size_t parent, size_t count, size_t size, Compare *compare) {
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        if (child + 1 < count && compare(items + child * size, items + (child + 1) * size) < 0) child++;
        if (compare(items + parent * size, items + child * size) >= 0) return;
        swap(items + parent * size, items + child * size, size);
    }
}

static void heapsort(char *items, size_t count, size_t size, Compare *compare) {
    for (size_t parent = count / 2; parent--;) sift_down(items, parent, count, size, compare);
    while (--count) {
        swap(items, items + count * size, size);
        sift_down(items, 0, count, size, compare);
    }
}

void qsort(void *items, size_t count, size_t size, Compare *compare) {
    if (count < 2) return;
    Sorting sorting = {size, compare, malloc(count / 2 * size), size == sizeof(int) && (size_t)items % size == 0};
    if (sorting.spare) merge_sort(&sorting, items, count);
    else heapsort(items, count, size, compare);
    free(sorting.spare);
}

void *bsearch(const void *key, const void *items, size_t count, size_t size, Compare *compare) {
    for (size_t low = 0; low < count;) {
        size_t middle = low + (count - low) / 2;
        char *item = (char *)items + middle * size;
        int order = compare(key, item);
        if (!order) return item;
        if (order < 0) count = middle;
        else low = middle + 1;
    }
    return NULL;
}
