// The algorithms that imitation watches. Each function has the name and the arguments of a built-in task.

static int scratch[4096];

int add(int a, int b) { return a + b; }

int multiply(int a, int b) { return a * b; }

int max(int a, int b) { return a < b ? b : a; }

int abs(int x) { return x < 0 ? -x : x; }

int gcd(int a, int b) {
    while (b) {
        int rest = a - a / b * b;
        a = b;
        b = rest;
    }
    return a;
}

int sum_array(int *values, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += values[i];
    return sum;
}

int find_max(int *values, int count) {
    int largest = values[0];
    for (int i = 1; i < count; i++) largest = max(largest, values[i]);
    return largest;
}

int linear_search(int *values, int count, int key) {
    for (int i = 0; i < count; i++)
        if (values[i] == key) return i;
    return -1;
}

int binary_search(int *values, int count, int key) {
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) >> 1;
        if (values[middle] < key) low = middle + 1;
        else high = middle;
    }
    return low < count && values[low] == key ? low : -1;
}

void swap(int *values, int count, int i, int j) {
    int first = values[i];
    values[i] = values[j];
    values[j] = first;
}

void order(int *values, int count, int i, int j) {
    if (values[i] > values[j]) swap(values, count, i, j);
}

void bubble_pass(int *values, int count) {
    for (int i = 1; i < count; i++) order(values, count, i - 1, i);
}

void bubble_sort(int *values, int count) {
    for (int unsorted = count; unsorted > 1; unsorted--) bubble_pass(values, unsorted);
}

void insertion_sort(int *values, int count) {
    for (int i = 1; i < count; i++)
        for (int j = i; j > 0 && values[j - 1] > values[j]; j--) swap(values, count, j - 1, j);
}

void selection_sort(int *values, int count) {
    for (int i = 0; i < count; i++) {
        int least = i;
        for (int j = i + 1; j < count; j++)
            if (values[j] < values[least]) least = j;
        swap(values, count, i, least);
    }
}

void merge(int *values, int count, int middle) {
    for (int i = 0; i < middle; i++) scratch[i] = values[i];
    for (int left = 0, right = middle, next = 0; left < middle; next++) {
        if (right < count && values[right] < scratch[left]) {
            values[next] = values[right];
            right++;
        } else {
            values[next] = scratch[left];
            left++;
        }
    }
}

void merge_sort(int *values, int count) {
    if (count < 2) return;
    int half = count / 2;
    merge_sort(values, half);
    merge_sort(values + half, count - half);
    merge(values, count, half);
}

int partition(int *values, int count) {
    int below = 0, last = count - 1;
    for (int i = 0; i < last; i++)
        if (values[i] < values[last]) swap(values, count, i, below++);
    swap(values, count, below, last);
    return below;
}

void quicksort(int *values, int count) {
    if (count < 2) return;
    int place = partition(values, count);
    quicksort(values, place);
    quicksort(values + place + 1, count - place - 1);
}
