/* What the files of libc share. */
#include <stdio.h>

/* A stream's buffer holds either input, from `next` to `filled`, or output, up to `next`. A string is a stream too. */
struct __File {
    int descriptor, flags, buffering;
    unsigned char *buffer, *next; /* after a fault the host reads these two and `room`, which is null unless writing */
    unsigned char *room;          /* where output must stop */
    unsigned char *filled;        /* no further than `next` unless reading */
    FILE *link;                   /* the next stream that may hold output */
    char *path;                   /* for freopen; null for a standard stream */
};

enum {
    CAN_READ = 1, CAN_WRITE = 2, IS_STRING = 4, IS_ALLOCATED = 8,
    IS_WRITING = 16, IS_LISTED = 32, AT_END = 64, HAS_FAILED = 128, IS_NAMED = 256 /* to the host */
};

/* Flushes every stream. Null until one is written to, so that a program without streams links none of them. */
extern int (*__flush_at_exit)(FILE *);

void __name_buffer(int descriptor, void *buffer);
int __put(FILE *stream, const void *bytes, size_t count);
int __end_output(FILE *stream, int has_newline);
int __digit_value(int c);

/* A conversion's length modifier, as the size of its integer. Leaves `*format` at the conversion's letter. */
int __integer_size(const char **format);

/* The n of a conversion's "n$", which `*format` is moved past, or else 0. */
int __position(const char **format);
void __store_integer(void *target, int size, unsigned long long value);

/* The body of a function that hands the arguments after `format` to another as `values`. */
#define RETURN_WITH_VALUES(call) \
    va_list values;              \
    va_start(values, format);    \
    return call
