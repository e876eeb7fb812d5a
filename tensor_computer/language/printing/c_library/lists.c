/* Operations on lists, which never change once they are built, and so may share their items. */

typedef struct { const Item *items; int length; } List;

enum { LONGEST = 1 << 20 };

/* A negative position counts from the end. */
static int position(int64_t at, int length) {
    require(at >= -length && at < length);
    return at < 0 ? at + length : at;
}

/* The bound of a slice, which may lie past either end. */
static int bound(int64_t at, int length) {
    if (at < 0) at += length;
    return at < 0 ? 0 : at > length ? length : at;
}

/* A list's room doubles whenever its length reaches a power of two. */
static void list_append(List *list, Item item) {
    Item *items = (Item *)list->items;
    if ((list->length & (list->length - 1)) == 0) {
        items = allocate((list->length ? 2 * list->length : 1) * sizeof item);
        for (int i = 0; i < list->length; i++) items[i] = list->items[i];
    }
    items[list->length++] = item;
    list->items = items;
}

static void list_extend(List *list, List more) {
    for (int i = 0; i < more.length; i++) list_append(list, more.items[i]);
}

static bool list_equal(List a, List b) {
    if (a.length != b.length) return false;
    for (int i = 0; i < a.length; i++) {
        if (!item_equal(a.items[i], b.items[i])) return false;
    }
    return true;
}

static bool list_less(List a, List b) {
    for (int i = 0; i < a.length && i < b.length; i++) {
        if (!item_equal(a.items[i], b.items[i])) return item_less(a.items[i], b.items[i]);
    }
    return a.length < b.length;
}

static Item list_item(List list, int64_t at) { return list.items[position(at, list.length)]; }

static List list_take(List list, int64_t count) { return (List){list.items, bound(count, list.length)}; }

static List list_drop(List list, int64_t count) {
    int start = bound(count, list.length);
    return start ? (List){list.items + start, list.length - start} : list;
}

static List list_singleton(Item item) {
    List list = {0};
    list_append(&list, item);
    return list;
}

static List list_concatenate(List a, List b) {
    List both = {0};
    list_extend(&both, a);
    list_extend(&both, b);
    return both;
}

static List list_reverse(List list) {
    List reversed = {0};
    for (int i = list.length - 1; i >= 0; i--) list_append(&reversed, list.items[i]);
    return reversed;
}

static List list_every(List list, int64_t stride) {
    require(stride > 0);
    List kept = {0};
    for (int i = 0; i < list.length; i += bound(stride, list.length)) list_append(&kept, list.items[i]);
    return kept;
}

static List list_repeat(List list, int64_t times) {
    List repeated = {0};
    require(list.length == 0 || times <= LONGEST / list.length);
    for (; list.length && times > 0; times--) list_extend(&repeated, list);
    return repeated;
}

static Int list_count(List list, Item item) {
    int count = 0;
    for (int i = 0; i < list.length; i++) count += item_equal(list.items[i], item);
    return count;
}

static bool list_contains(List list, Item item) { return list_count(list, item) > 0; }

static Int list_index(List list, Item item) {
    int at = 0;
    while (at < list.length && !item_equal(list.items[at], item)) at++;
    return position(at, list.length);
}

/* The commonest item, and the first of those that are equally common. */
static Item list_mode(List list) {
    int best = position(0, list.length), most = 0;
    for (int i = 0; i < list.length; i++) {
        int count = list_count(list, list.items[i]);
        if (count > most) best = i, most = count;
    }
    return list.items[best];
}

static List list_unique(List list) {
    List kept = {0};
    for (int i = 0; i < list.length; i++) {
        if (!list_contains(kept, list.items[i])) list_append(&kept, list.items[i]);
    }
    return kept;
}

/* The positions of the items in ascending order, and of equal ones in their own: a merge sort. */
static const int *list_order(List list) {
    int n = list.length, *from = allocate(2 * n * sizeof(int)), *to = from + n;
    for (int i = 0; i < n; i++) from[i] = i;
    for (int width = 1; width < n; width *= 2) {
        for (int start = 0; start < n; start += 2 * width) {
            int middle = start + width < n ? start + width : n, end = middle + width < n ? middle + width : n;
            for (int i = start, j = middle, k = start; k < end; k++) {
                bool is_right = i == middle || (j < end && item_less(list.items[from[j]], list.items[from[i]]));
                to[k] = from[is_right ? j++ : i++];
            }
        }
        int *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

static List list_permuted(List list, const int *order) {
    List permuted = {0};
    for (int i = 0; i < list.length; i++) list_append(&permuted, list.items[order[i]]);
    return permuted;
}

static List list_sort(List list) { return list_permuted(list, list_order(list)); }

static List list_sort_by(List list, IntList keys) {
    require(list.length == keys.length);
    return list_permuted(list, int_list_order(keys));
}

static Item list_largest_by(List list, IntList keys) {
    require(list.length == keys.length);
    return list.items[int_list_index(keys, int_list_maximum(keys))];
}

static Item list_smallest_by(List list, IntList keys) {
    require(list.length == keys.length);
    return list.items[int_list_index(keys, int_list_minimum(keys))];
}

/* Groups of equal neighbours. */
static ListList list_runs(List list) {
    ListList runs = {0};
    for (int start = 0, end = 0; start < list.length; start = end) {
        while (end < list.length && item_equal(list.items[end], list.items[start])) end++;
        list_list_append(&runs, (List){list.items + start, end - start});
    }
    return runs;
}

static Item list_flatten(List parts) {
    Item all = {0};
    for (int i = 0; i < parts.length; i++) item_extend(&all, parts.items[i]);
    return all;
}

static IntList int_range(Int start, Int end) {
    require(end <= start || (uint64_t)end - (uint64_t)start <= LONGEST);
    IntList numbers = {0};
    for (; start < end; start++) int_list_append(&numbers, start);
    return numbers;
}

static Int int_list_sum(IntList list) {
    Int sum = 0;
    for (int i = 0; i < list.length; i++) sum = int_add(sum, list.items[i]);
    return sum;
}

static Int int_list_product(IntList list) {
    Int product = !int_list_contains(list, 0);
    for (int i = 0; i < list.length; i++) product = int_multiply(product, list.items[i]);
    return product;
}

static Int int_list_minimum(IntList list) {
    Int least = int_list_item(list, 0);
    for (int i = 1; i < list.length; i++) least = int_min(least, list.items[i]);
    return least;
}

static Int int_list_maximum(IntList list) {
    Int most = int_list_item(list, 0);
    for (int i = 1; i < list.length; i++) most = int_max(most, list.items[i]);
    return most;
}

static bool bool_list_any(BoolList list) { return bool_list_contains(list, true); }

static bool bool_list_all(BoolList list) { return !bool_list_contains(list, false); }

static IntList from_bytes(const uint8_t *bytes, size_t length) {
    IntList list = {0};
    for (size_t i = 0; i < length; i++) int_list_append(&list, bytes[i]);
    return list;
}
