/* The machine as POSIX sees it: files through the host-file port, the heap, and main's arguments.
 * The compiler needs this file, so it keeps to the subset of stage 0. */
#include <devices.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The port's modes. UPDATING adds the other direction to any of them. */
enum { READING = 0, REPLACING = 1, APPENDING = 2, UPDATING = 4 };

extern unsigned __heap_size; /* from the linker */
int errno;

static int file_call(int call, int a, int b, int c) {
    int request[4];
    request[0] = call;
    request[1] = a;
    request[2] = b;
    request[3] = c;
    tc_write(TC_PORT_FILES, request);
    int result = tc_read(TC_PORT_FILES);
    if (result == TC_FAILED && call != TC_FILE_CALL_ARGUMENT) errno = file_call(TC_FILE_CALL_ERROR, 0, 0, 0);
    return result;
}

static int open_as(const char *path, int mode) { return file_call(TC_FILE_CALL_OPEN, (int)path, strlen(path), mode); }

int open(const char *path, int flags, ...) {
    int descriptor = open_as(path, flags & O_CREAT ? APPENDING : flags & (O_WRONLY | O_RDWR) ? UPDATING : READING);
    if (descriptor < 0 || !(flags & (O_CREAT | O_TRUNC | O_APPEND))) return descriptor;
    close(descriptor); /* now the file is known to exist */
    int updating = flags & O_RDWR ? UPDATING : 0;
    if (flags & O_TRUNC) close(open_as(path, REPLACING));
    return open_as(path, flags & O_APPEND ? APPENDING | updating : flags & (O_WRONLY | O_RDWR) ? UPDATING : READING);
}

int close(int descriptor) { return file_call(TC_FILE_CALL_CLOSE, descriptor, 0, 0); }

ssize_t read(int descriptor, void *to, size_t size) { return file_call(TC_FILE_CALL_READ, descriptor, (int)to, size); }

ssize_t write(int descriptor, const void *from, size_t size) {
    return file_call(TC_FILE_CALL_WRITE, descriptor, (int)from, size);
}

off_t lseek(int descriptor, off_t offset, int whence) {
    return file_call(TC_FILE_CALL_SEEK, descriptor, offset, whence);
}

int isatty(int descriptor) { return file_call(TC_FILE_CALL_IS_TERMINAL, descriptor, 0, 0) > 0; }

int unlink(const char *path) { return file_call(TC_FILE_CALL_REMOVE, (int)path, strlen(path), 0); }

/* Tells the host where a stream keeps its output, so that a fault loses none. */
void __name_buffer(int descriptor, void *buffer) { file_call(TC_FILE_CALL_BUFFER, descriptor, (int)buffer, 0); }

void _exit(int status) { __builtin_halt(status); }

static unsigned heap_used;

/* The heap is the program's scratch memory. */
void *sbrk(int change) {
    unsigned start = heap_used;
    if (start + change > __heap_size) {
        errno = ENOMEM;
        return (void *)-1;
    }
    heap_used += change;
    return (char *)TC_RAM_START + start;
}

int main(int, char **, char **);

/* Starts a main that has parameters. The environment is empty. */
int __call_main(void) {
    int count = 0;
    while (file_call(TC_FILE_CALL_ARGUMENT, count, 0, 0) != TC_FAILED) count++;
    char **arguments = sbrk((count + 1) * sizeof(char *));
    for (int i = 0; i < count; i++) {
        int length = file_call(TC_FILE_CALL_ARGUMENT, i, 0, 0);
        arguments[i] = sbrk((length + sizeof(int)) & -sizeof(int));
        file_call(TC_FILE_CALL_ARGUMENT, i, (int)arguments[i], length);
    }
    return main(count, arguments, arguments + count);
}
