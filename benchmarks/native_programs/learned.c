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

int sum_array(int *values, int n) {
    unsigned result = 0;
    for (int i = 0; i < n; i++) result += values[i];
    return result;
}

int largest(int *values, int n) {
    int result = -2147483647 - 1;
    for (int i = 0; i < n; i++) result = result < values[i] ? values[i] : result;
    return result;
}

/* The learned program has one argument, so this applies it to each row. */
void remainders(int *x, int n, int *results) {
    for (int i = 0; i < n; i++) results[i] = (unsigned)(x[i] % -5) % (unsigned)-5;
}
