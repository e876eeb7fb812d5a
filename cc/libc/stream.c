/* Buffered streams. Standard error is flushed after each call, and standard output after each line, until many
 * lines have gone to something other than a terminal. Then they go in blocks. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

enum { PUSHBACK = 4, STORAGE = PUSHBACK + BUFSIZ, LASTING_FLAGS = IS_ALLOCATED | IS_LISTED, EAGER_LINES = 1000 };

#define STANDARD(descriptor, flags, buffering, storage) \
    {descriptor, flags, buffering, storage + PUSHBACK, storage + PUSHBACK}

static unsigned char input_storage[STORAGE], output_storage[STORAGE], error_storage[STORAGE];
FILE __stdin = STANDARD(STDIN_FILENO, CAN_READ, _IOFBF, input_storage);
FILE __stdout = STANDARD(STDOUT_FILENO, CAN_WRITE, _IOLBF, output_storage);
FILE __stderr = STANDARD(STDERR_FILENO, CAN_WRITE, _IONBF, error_storage);

static FILE *written_streams;
static int eager_lines = EAGER_LINES; /* left before the question of a terminal is asked; 0 after that or setvbuf */

static int fail(FILE *stream) {
    stream->flags |= HAS_FAILED;
    return EOF;
}

/* The stream was not opened for this direction. */
static int refuse(FILE *stream) {
    errno = EBADF;
    return fail(stream);
}

static int unread(FILE *stream) { return stream->filled > stream->next ? stream->filled - stream->next : 0; }

static void empty(FILE *stream) {
    stream->next = stream->buffer;
    stream->filled = stream->room = NULL;
    stream->flags &= ~IS_WRITING;
}

int fflush(FILE *stream) {
    if (!stream) {
        int result = 0;
        for (stream = written_streams; stream; stream = stream->link) result |= fflush(stream);
        return result;
    }
    if (!(stream->flags & IS_WRITING)) return 0;
    int count = stream->next - stream->buffer;
    empty(stream);
    return !count || write(stream->descriptor, stream->buffer, count) == count ? 0 : fail(stream);
}

/* Gives a stream an empty buffer to write in. */
static int make_room(FILE *stream) {
    if (!(stream->flags & CAN_WRITE)) return refuse(stream);
    if (fflush(stream)) return EOF;
    if (!(stream->flags & IS_NAMED)) __name_buffer(stream->descriptor, &stream->buffer);
    if (unread(stream)) lseek(stream->descriptor, -unread(stream), SEEK_CUR);
    if (!(stream->flags & IS_LISTED)) {
        stream->link = written_streams;
        written_streams = stream;
        __flush_at_exit = fflush;
    }
    empty(stream);
    stream->flags |= IS_WRITING | IS_LISTED | IS_NAMED;
    stream->room = stream->buffer + BUFSIZ;
    return 0;
}

/* Buffers bytes. A string drops those that do not fit. */
int __put(FILE *stream, const void *bytes, size_t count) {
    while (count) {
        if (stream->next >= stream->room) {
            if (stream->flags & IS_STRING) return 0;
            if (make_room(stream)) return EOF;
        }
        size_t part = stream->room - stream->next;
        if (part > count) part = count;
        memcpy(stream->next, bytes, part);
        stream->next += part;
        bytes = (const char *)bytes + part;
        count -= part;
    }
    return 0;
}

/* Ends a call that wrote, flushing if the stream's buffering says so. */
int __end_output(FILE *stream, int has_newline) {
    if (stream->buffering == _IOFBF || (stream->buffering == _IOLBF && !has_newline)) return 0;
    if (stream == stdout && eager_lines && !--eager_lines && !isatty(stream->descriptor)) stream->buffering = _IOFBF;
    return fflush(stream);
}

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    size *= count;
    int has_newline = stream->buffering == _IOLBF && memchr(items, '\n', size);
    return !size || __put(stream, items, size) || __end_output(stream, has_newline) ? 0 : count;
}

int fputc(int c, FILE *stream) {
    if (stream->next >= stream->room && make_room(stream)) return EOF;
    *stream->next++ = c;
    return __end_output(stream, c == '\n') ? EOF : (unsigned char)c;
}

int putc(int c, FILE *stream) { return fputc(c, stream); }
int putchar(int c) { return fputc(c, stdout); }
int fputs(const char *text, FILE *stream) { return !*text || fwrite(text, strlen(text), 1, stream) ? 1 : EOF; }
int puts(const char *text) { return __put(stdout, text, strlen(text)) ? EOF : putchar('\n'); }

void perror(const char *subject) {
    int has_subject = subject && *subject;
    fprintf(stderr, "%s%s%s\n", has_subject ? subject : "", has_subject ? ": " : "", strerror(errno));
}

/* Reads into a buffer that has run out. A prompt is shown first. */
static int refill(FILE *stream) {
    if (stream->flags & (AT_END | IS_STRING)) return EOF;
    if (!(stream->flags & CAN_READ)) return refuse(stream);
    if (fflush(stream)) return EOF;
    if (stream == stdin) fflush(stdout);
    int count = read(stream->descriptor, stream->buffer, BUFSIZ);
    if (count < 0) return fail(stream);
    stream->next = stream->buffer;
    stream->filled = stream->buffer + count;
    if (!count) stream->flags |= AT_END;
    return count ? 0 : EOF;
}

int fgetc(FILE *stream) { return stream->next >= stream->filled && refill(stream) ? EOF : *stream->next++; }
int getc(FILE *stream) { return fgetc(stream); }
int getchar(void) { return fgetc(stdin); }

int ungetc(int c, FILE *stream) {
    if (c == EOF || fflush(stream) || stream->next == stream->buffer - PUSHBACK) return EOF;
    if (!stream->filled) stream->filled = stream->next;
    stream->flags &= ~AT_END;
    return *--stream->next = c;
}

char *fgets(char *line, int size, FILE *stream) {
    int length = 0, c = 0;
    while (length < size - 1 && c != '\n' && (c = fgetc(stream)) != EOF) line[length++] = c;
    if (size < 1 || (c == EOF && !length)) return NULL;
    line[length] = 0;
    return line;
}

size_t fread(void *items, size_t size, size_t count, FILE *stream) {
    size_t wanted = size * count, done = 0;
    while (done < wanted && (unread(stream) || !refill(stream))) {
        size_t part = unread(stream);
        if (part > wanted - done) part = wanted - done;
        memcpy((char *)items + done, stream->next, part);
        stream->next += part;
        done += part;
    }
    return size ? done / size : 0;
}

int fseek(FILE *stream, long offset, int whence) {
    if (whence == SEEK_CUR) offset -= unread(stream);
    if (fflush(stream) || lseek(stream->descriptor, offset, whence) < 0) return -1;
    empty(stream);
    stream->flags &= ~AT_END;
    return 0;
}

long ftell(FILE *stream) {
    long position = fflush(stream) ? -1 : lseek(stream->descriptor, 0, SEEK_CUR);
    return position < 0 ? -1 : position - unread(stream);
}

void rewind(FILE *stream) {
    fseek(stream, 0, SEEK_SET);
    clearerr(stream);
}

int fgetpos(FILE *stream, fpos_t *position) { return (*position = ftell(stream)) < 0; }
int fsetpos(FILE *stream, const fpos_t *position) { return fseek(stream, *position, SEEK_SET); }
int feof(FILE *stream) { return (stream->flags & AT_END) != 0; }
int ferror(FILE *stream) { return (stream->flags & HAS_FAILED) != 0; }
void clearerr(FILE *stream) { stream->flags &= ~(AT_END | HAS_FAILED); }
int remove(const char *path) { return unlink(path); }

/* A stream always keeps its own buffer. */
int setvbuf(FILE *stream, char *buffer, int buffering, size_t size) {
    if (stream == stdout) eager_lines = 0;
    stream->buffering = buffering;
    return fflush(stream);
}

void setbuf(FILE *stream, char *buffer) { setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ); }

static FILE *attach(FILE *stream, const char *path, const char *mode) {
    int updates = strchr(mode, '+') != NULL;
    int creation = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;
    if (!creation && *mode != 'r') {
        errno = EINVAL;
        return NULL;
    }
    if (*mode == 'w' && strchr(mode, 'x') && !close(open(path, O_RDONLY))) {
        errno = EEXIST;
        return NULL;
    }
    stream->descriptor = open(path, creation | (updates ? O_RDWR : creation ? O_WRONLY : O_RDONLY));
    stream->flags &= LASTING_FLAGS;
    stream->flags |= updates ? CAN_READ | CAN_WRITE : creation ? CAN_WRITE : CAN_READ;
    empty(stream);
    if (stream->descriptor < 0) return NULL;
    if (*mode == 'a' && updates) lseek(stream->descriptor, 0, SEEK_SET);
    char *kept = strdup(path); /* which may be the one that it replaces */
    free(stream->path);
    stream->path = kept;
    return stream;
}

FILE *fopen(const char *path, const char *mode) {
    FILE *stream = malloc(sizeof(FILE) + STORAGE);
    if (!stream) return NULL;
    *stream = (FILE){.flags = IS_ALLOCATED, .buffering = _IOFBF, .buffer = (unsigned char *)(stream + 1) + PUSHBACK};
    if (attach(stream, path, mode)) return stream;
    free(stream);
    return NULL;
}

/* Without a path, the same file is opened again. A standard stream has none, and can only keep its direction. */
FILE *freopen(const char *path, const char *mode, FILE *stream) {
    fflush(stream);
    if (!path) path = stream->path;
    if (!path) {
        clearerr(stream);
        if (stream->flags & (*mode == 'r' ? CAN_READ : CAN_WRITE)) return stream;
        errno = EBADF;
        return NULL;
    }
    close(stream->descriptor);
    return attach(stream, path, mode);
}

int fclose(FILE *stream) {
    int result = fflush(stream);
    result |= close(stream->descriptor);
    for (FILE **link = &written_streams; *link; link = &(*link)->link) {
        if (*link != stream) continue;
        *link = stream->link;
        break;
    }
    free(stream->path);
    stream->path = NULL;
    stream->flags &= IS_ALLOCATED;
    if (stream->flags) free(stream);
    return result;
}
