#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 600000 };

static void swap(int *a, int *b) {
    int kept = *a;
    *a = *b;
    *b = kept;
}

static void quicksort(int *values, int low, int high) {
    if (low >= high) return;
    int pivot = values[high], split = low;
    for (int i = low; i < high; i++)
        if (values[i] < pivot) swap(&values[i], &values[split++]);
    swap(&values[split], &values[high]);
    quicksort(values, low, split - 1);
    quicksort(values, split + 1, high);
}

int main(void) {
    int *values = malloc(COUNT * sizeof(int));
    unsigned state = 1;
    for (int i = 0; i < COUNT; i++) values[i] = (state = state * 1664525 + 1013904223) >> 4;
    quicksort(values, 0, COUNT - 1);
    printf("%d\n", values[COUNT / 3]);
    return 0;
}
