/* Carries out a program's steps with the mouse and keyboard. compiler.py puts the constants and the steps before this. */

typedef struct { const char *kind, *id, *style, *text, *value; int state, point, left, top, right, bottom; } Row;

#define WORD(address) (*(volatile int *)(address))
#define ROWS ((Row *)TABLE)
#define X(point) ((point) & 0xFFF)
#define Y(point) ((point) >> 12)
#define SERIAL(row) ((row)->state >> SERIAL_SHIFT)
#define DRAG_STAGES 6
#define OVERSHOOT 4

static jmp_buf undefined;
static int32_t order[ORDER_WORDS]; /* as `call_typed` writes them: the element, a number, and a text */

void fail(const char *cause) { longjmp(undefined, 1); }

void fail_to_divide(const char *cause) { longjmp(undefined, 1); }

static void press(int point, int keys) {
    WORD(MOUSE) = point | LEFT | keys;
    WORD(MOUSE) = point | keys;
}

static int beyond(int from, int to) { return to > from ? to + OVERSHOOT : to < from && to > OVERSHOOT ? to - OVERSHOOT : to; }

/* It goes a little too far and comes back, since a list makes room only once the pointer has passed an item's middle. */
static void drag(int from, int x, int y) {
    int across = (x < 0 ? 0 : x) - X(from), down = (y < 0 ? 0 : y) - Y(from), point = from;
    WORD(MOUSE) = from;
    for (int stage = 0; stage <= DRAG_STAGES; stage++) {
        point = from + across * stage / DRAG_STAGES + down * stage / DRAG_STAGES * 4096;
        if (stage == DRAG_STAGES) WORD(MOUSE) = beyond(X(from), X(point)) | beyond(Y(from), Y(point)) << 12 | LEFT;
        WORD(MOUSE) = point | LEFT;
    }
    WORD(MOUSE) = point;
}

/* The keyboard takes code points, so this decodes UTF-8. */
static void type_text(const unsigned char *text) {
    while (*text) {
        int point = *text++, lead = 64;
        for (; *text >> 6 == 2; lead <<= 5) point = point << 6 | *text++ & 63;
        WORD(KEYBOARD) = lead > 64 ? point & lead - 1 : point;
    }
}

static Row *row_of(int serial) {
    for (Row *row = ROWS; row->kind; row++)
        if (SERIAL(row) == serial) return row;
    fail("the element has gone");
}

/* Scroll to an element. If it is an option in a closed list, open that first. Either may change its row. */
static int reach(int serial) {
    Row *row = row_of(serial);
    if (row->state & UNREACHED && !strcmp(row->kind, "option")) {
        while (row > ROWS && strcmp(row->kind, "select")) row--;
        if (strcmp(row->kind, "select")) fail("the option's list is hidden");
        press(reach(SERIAL(row)), 0);
        WORD(ACT) = 1;
    }
    while ((row = row_of(serial))->state & (ABOVE | BELOW)) {
        int notches = abs((row->top + row->bottom) / 2 - Y(row->point)) / WHEEL_PIXELS;
        do WORD(MOUSE) = row->point | (row->state & ABOVE ? WHEEL_UP : WHEEL_DOWN);
        while (--notches > 0);
        WORD(ACT) = 1;
    }
    return row->point;
}

/* A picture is PATCH rows of PATCH digits, each row followed by a space. A digit is a pixel's green, from 0 to 7. */
static int locate(const char *picture) {
    for (int y = 0; y + PATCH <= HEIGHT; y++)
        for (int x = 0; x + PATCH <= WIDTH; x++) {
            const unsigned char *greens = (unsigned char *)SCREEN + 3 * (WIDTH * y + x) + 1;
            int at = 0;
            for (; at < PATCH * PATCH; at++)
                if (greens[3 * (at / PATCH * WIDTH + at % PATCH)] >> 5 != picture[at + at / PATCH] - '0') break;
            if (at == PATCH * PATCH) return x + PATCH / 2 | y + PATCH / 2 << 12;
        }
    fail("the picture is not on the screen");
}

/* USES(verb) is a constant, so that a program holds no code for pictures or drags unless it needs it. */
static void make(int verb, int element, int number, const char *text) {
#if USES(CLICK_PICTURE)
    int point = locate(text);
#else
    int onto = verb == DRAG ? SERIAL(ROWS + number) : 0, point = reach(SERIAL(ROWS + element));
#endif
    if (verb == HOVER) WORD(MOUSE) = point;
    else if (verb == SCROLL) for (int n = abs(number); n; n--) WORD(MOUSE) = point | (number < 0 ? WHEEL_UP : WHEEL_DOWN);
#if USES(DRAG) || USES(DRAG_ACROSS) || USES(DRAG_DOWN)
    else if (verb == DRAG) drag(point, X(row_of(onto)->point), Y(row_of(onto)->point));
    else if (verb == DRAG_ACROSS) drag(point, X(point) + number, Y(point));
    else if (verb == DRAG_DOWN) drag(point, X(point), Y(point) + number);
#endif
    else press(point, verb == CTRL_CLICK ? CTRL : verb == SHIFT_CLICK ? SHIFT : 0);
    if (verb == FILL) {
        WORD(KEYBOARD) = SELECT_ALL;
        type_text(*text ? text : "\b");
    }
    if (verb == PRESS_ENTER) WORD(KEYBOARD) = '\n';
    if (verb == NUDGE) for (int n = abs(number); n; n--) WORD(KEYBOARD) = number < 0 ? ARROW_DOWN : ARROW_UP;
    WORD(ACT) = 1;
}

int drive(void) {
    static const int verbs[] = {VERBS}, turns[] = {TURNS}, needed[] = {NEEDED};
    static int step, turn, waits;
    if (READS) WORD(UNDERSTAND) = 1;
    for (step = 0; step < LENGTH; step++)
        for (turn = waits = 0; turn < turns[step]; turn++) {
            if (setjmp(undefined)) {
                if (!needed[step]) break;
                if (waits++ == MOST_WAITS) WORD(GIVE_UP) = step + 1;
                WORD(MOUSE) = 0; /* the page's clock moves only with an action */
                WORD(ACT) = 1;
            }
            WORD(ARGUMENTS) = step;
            WORD(ARGUMENTS + 8) = turn;
            if (call_typed((int32_t *)ARGUMENTS, 0, order, ORDER_WORDS) > ORDER_WORDS || order[0] < 0) break;
            make(verbs[step], order[0], order[2], (char *)(order + 5));
        }
    return 0;
}
