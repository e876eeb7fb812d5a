/* A program's surroundings and its end. */
#include <assert.h>
#include <devices.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

enum { MAX_HANDLERS = 32, ABORTED = 134 /* what a shell shows for SIGABRT */ };

static void (*handlers[MAX_HANDLERS])(void);
static int handler_count;

int (*__flush_at_exit)(FILE *);

int atexit(void (*handler)(void)) {
    if (handler_count == MAX_HANDLERS) return -1;
    handlers[handler_count++] = handler;
    return 0;
}

static void flush_and_halt(int status) {
    if (__flush_at_exit) __flush_at_exit(NULL);
    _exit(status);
}

void exit(int status) {
    while (handler_count) handlers[--handler_count]();
    flush_and_halt(status);
}

void _Exit(int status) { _exit(status); }
void abort(void) { flush_and_halt(ABORTED); }

void __assertion_failed(const char *condition, const char *path, int line, const char *function) {
    fprintf(stderr, "%s:%d: %s: assertion failed: %s\n", path, line, function, condition);
    abort();
}

char *getenv(const char *name) { return NULL; }
clock_t clock(void) { return tc_read(TC_PORT_TIMER); }

time_t time(time_t *result) {
    if (result) *result = -1;
    return -1;
}
