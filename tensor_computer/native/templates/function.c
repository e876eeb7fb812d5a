enum { FAULTED = 1, MISUSED = 2, PARAMETERS = $count, REQUIRED = $required, HAS_RESULT = $has_result };

static const char IS_ARRAY[] = {$is_array};
static struct { int32_t *words, length; } given[PARAMETERS + 1];

/* Reads integers with commas between them, which may stand in brackets. Gives their number, or -1. */
static int32_t host_parse(const char *text, int32_t *words) {
    int32_t length = 0;
    int has_brackets = *text == '[';
    text += has_brackets;
    for (int more = text[strspn(text, " ")] != (has_brackets ? ']' : '\0'); more;) {
        char *end;
        long long value = strtoll(text, &end, 10);
        if (end == text || value < INT32_MIN || value > UINT32_MAX) return -1;
        words[length++] = (int32_t)(uint32_t)value;
        end += strspn(end, " ");
        more = *end == ',';
        text = end + more;
    }
    return strcmp(text + strspn(text, " "), has_brackets ? "]" : "") ? -1 : length;
}

int main(int count, char **arguments) {
    int32_t result = 0;
    int is_misused = count - 1 < REQUIRED || count - 1 > PARAMETERS;
    for (int i = 0; i < PARAMETERS && !is_misused; i++) {
        const char *text = i + 1 < count ? arguments[i + 1] : "0";
        given[i].words = calloc(strlen(text) + 1, sizeof(int32_t));
        given[i].length = given[i].words ? host_parse(text, given[i].words) : -1;
        is_misused = IS_ARRAY[i] ? given[i].length < 0 : given[i].length != 1;
    }
    if (is_misused) {
        fprintf(stderr, "usage: %s%s\nNumbers are 32-bit integers, and an array is written 3,1,2.\n", *arguments, "$usage");
        return MISUSED;
    }
    int32_t status = $name($call);
    if (status) {
        host_report(status, result);
        return FAULTED;
    }
    if (HAS_RESULT) printf("%" PRId32 "\n", result);
    for (int i = 0; i < PARAMETERS; i++) {
        if (!IS_ARRAY[i]) continue;
        putchar('[');
        for (int32_t j = 0; j < given[i].length; j++) printf("%s%" PRId32, j ? ", " : "", given[i].words[j]);
        puts("]");
    }
    return fflush(stdout) ? MISUSED : 0;
}
