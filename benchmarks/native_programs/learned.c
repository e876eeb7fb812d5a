/* The algorithms of the learned programs in this folder, statement for statement. */

static void swap(int *values, int i, int j) {
    int x = values[j], y = values[i];
    values[j] = y;
    values[i] = x;
}

static void order(int *values, int i, int j) {
    if (values[j] < values[i]) swap(values, i, j);
}

static void bubble_pass(int *values, int n) {
    for (int i = 1; i < n; i++) order(values, i - 1, i);
}

void bubble_sort(int *values, int n) {
    for (int i = 1; i < n; i++) bubble_pass(values, n);
}
