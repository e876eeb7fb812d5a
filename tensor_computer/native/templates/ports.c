/* The console and the host-file port. One file of a program defines TC_PORTS to get them. */
#ifdef TC_PORTS
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#if defined(__unix__) || defined(__APPLE__)
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

enum { $constants };
enum { PATH_BYTES = MAX_PATH_BYTES + 1 }; /* no less than the PATH_MAX that realpath may fill */

static int host_argument_count; /* what the program is told of its command line */
static char **host_arguments;
static struct host_file { FILE *stream; const char *mode; } host_files[STANDARD_STREAMS + MAX_OPEN_FILES];
static uint32_t host_buffers[STANDARD_STREAMS + MAX_OPEN_FILES]; /* where the program keeps each handle's output */
static int64_t host_fault;

static int32_t host_refuse(int cause) { return errno = cause, FAILED; }

/* The port's number for the host's errno. */
static int32_t host_error(void) {
    static const int causes[][2] = {$errors};
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
        if (errno == causes[i][0]) return causes[i][1];
    return ERROR_EIO;
}

/* The bytes at an address. If they are not all mapped, this records the fault and gives NULL. */
static char *host_block(char *memory, uint32_t address, uint32_t size) {
    static const uint32_t regions[][2] = {$regions};
    if (!size) return memory;
    for (size_t i = 0; i < sizeof regions / sizeof *regions; i++)
        if (address >= regions[i][0] && (uint64_t)address + size <= regions[i][1]) return memory + (address - $origin);
    host_fault = (int64_t)TC_BAD_ADDRESS << 32 | address;
    return NULL;
}

static struct host_file *host_file(uint32_t handle) {
    host_files[0] = (struct host_file){stdin, "rb"};
    host_files[1] = (struct host_file){stdout, "wb"};
    host_files[2] = (struct host_file){stderr, "wb"};
    return handle < STANDARD_STREAMS + MAX_OPEN_FILES && host_files[handle].stream ? &host_files[handle] : NULL;
}

#if defined(AT_FDCWD) && defined(S_ISVTX) /* POSIX.1-2008, with the X/Open part that has realpath */
/* Opens the folder that holds a path's file, and gives the file's name. Fails unless it lies within $$TC_FILES. */
static int host_folder(const char *path, int follows_link, char name[PATH_BYTES]) {
    static int has_warned;
    char root[PATH_BYTES], joined[2 * PATH_BYTES], resolved[PATH_BYTES], *rest;
    if (!getenv("TC_FILES") || !realpath(getenv("TC_FILES"), root)) {
        if (!has_warned) fputs("note: this program reaches files only if TC_FILES names their folder\n", stderr);
        has_warned = 1;
        return host_refuse(ENOENT);
    }
    strcat(strcat(strcpy(joined, *path == '/' ? "" : root), "/"), path);
    if (follows_link && realpath(joined, resolved)) strcpy(joined, resolved);
    char *last = strrchr(joined, '/') + 1;
    strcpy(name, last);
    *last = '\0';
    size_t length = root[1] ? strlen(root) : 0;
    if (!realpath(joined, resolved)) return -1;
    if (strncmp(resolved, root, length) || !strchr("/", resolved[length])) return host_refuse(EACCES);
    int folder = open(root, O_RDONLY | O_DIRECTORY); /* a name at a time, so a link swapped in is not followed */
    for (char *part = strtok_r(resolved + length, "/", &rest); part && folder >= 0; part = strtok_r(NULL, "/", &rest)) {
        int inner = openat(folder, part, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
        close(folder);
        folder = inner;
    }
    return folder;
}

static FILE *host_stream(const char *path, const char *mode) {
    char name[PATH_BYTES];
    struct stat status = {0};
    int folder = host_folder(path, 1, name), flags = mode[1] == '+' ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    if (folder < 0) return NULL;
    if (*mode != 'r') flags |= O_CREAT | (*mode == 'w' ? O_TRUNC : O_APPEND);
    int file = openat(folder, name, flags | O_NOFOLLOW | O_NONBLOCK, 0666); /* a named pipe would wait */
    close(folder);
    FILE *stream = file >= 0 && !fstat(file, &status) && S_ISREG(status.st_mode) ? fdopen(file, mode) : NULL;
    if (file >= 0 && !stream) close(file), errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return stream;
}

static int32_t host_remove(const char *path) {
    char name[PATH_BYTES];
    int folder = host_folder(path, 0, name);
    if (folder < 0) return FAILED;
    int failed = unlinkat(folder, name, 0);
    close(folder);
    return failed ? FAILED : 0;
}

static int32_t host_is_terminal(FILE *stream) { return isatty(fileno(stream)); }
#else /* Without POSIX a program cannot be kept to a folder, so it gets no files. */
static FILE *host_stream(const char *path, const char *mode) { return (void)path, (void)mode, errno = ENOENT, NULL; }
static int32_t host_remove(const char *path) { return (void)path, host_refuse(ENOENT); }
static int32_t host_is_terminal(FILE *stream) { return (void)stream, 0; }
#endif

static int32_t host_open(const char *path, uint32_t number) {
    static const char *const modes[] = {$modes};
    const char *mode = number < sizeof modes / sizeof *modes ? modes[number] : NULL;
    for (int handle = STANDARD_STREAMS; mode && handle < STANDARD_STREAMS + MAX_OPEN_FILES; handle++) {
        if (host_files[handle].stream) continue;
        host_files[handle] = (struct host_file){host_stream(path, mode), mode};
        if (!host_files[handle].stream) return FAILED;
        if (*mode == 'a') fseek(host_files[handle].stream, 0, SEEK_END);
        return handle;
    }
    return host_refuse(mode ? EMFILE : EINVAL);
}

static int32_t host_on_path(uint32_t call, char *memory, uint32_t address, uint32_t size, uint32_t mode) {
    char path[PATH_BYTES] = {0}, *bytes = size > MAX_PATH_BYTES ? NULL : host_block(memory, address, size);
    if (!bytes || strlen(memcpy(path, bytes, size)) != size)
        return host_refuse(size > MAX_PATH_BYTES ? ENAMETOOLONG : EINVAL);
    return call == CALL_OPEN ? host_open(path, mode) : host_remove(path);
}

static int32_t host_read(struct host_file *file, char *to, uint32_t size) {
    uint32_t count = 0;
    if (!to || !file || (*file->mode != 'r' && file->mode[1] != '+')) return host_refuse(EBADF);
    fflush(stdout);
    clearerr(file->stream);
    if (file->stream == stdin && ftell(stdin) < 0) { /* a terminal or a pipe may have only a line */
        for (int byte = 0; count < size && byte != '\n' && (byte = getchar()) != EOF;) to[count++] = (char)byte;
    } else {
        count = (uint32_t)fread(to, 1, size, file->stream);
        fseek(file->stream, 0, SEEK_CUR); /* C asks for this between a read and a write */
    }
    return ferror(file->stream) ? FAILED : (int32_t)count;
}

static int32_t host_write(struct host_file *file, const char *from, uint32_t size) {
    if (!from || !file || !strcmp(file->mode, "rb")) return host_refuse(EBADF);
    fflush(stdout);
    return fwrite(from, 1, size, file->stream) != size || fflush(file->stream) ? FAILED : (int32_t)size;
}

static int32_t host_seek(struct host_file *file, int32_t offset, uint32_t whence) {
    static const int origins[] = {SEEK_SET, SEEK_CUR, SEEK_END};
    if (!file || whence >= sizeof origins / sizeof *origins) return host_refuse(file ? EINVAL : EBADF);
    long before = ftell(file->stream);
    if (before < 0 || fseek(file->stream, 0, origins[whence])) return FAILED;
    int64_t position = (int64_t)ftell(file->stream) + offset;
    int is_valid = position >= 0 && position <= INT32_MAX;
    fseek(file->stream, is_valid ? (long)position : before, SEEK_SET);
    return is_valid ? (int32_t)position : host_refuse(EINVAL);
}

static int32_t host_close(struct host_file *file) {
    if (!file) return host_refuse(EBADF);
    host_buffers[file - host_files] = 0;
    if (file < host_files + STANDARD_STREAMS) return 0;
    int failed = fclose(file->stream);
    file->stream = NULL;
    return failed ? FAILED : 0;
}

static int32_t host_argument(uint32_t number, char *memory, uint32_t address, uint32_t room) {
    if (number >= (uint32_t)host_argument_count) return FAILED;
    uint32_t length = (uint32_t)strlen(host_arguments[number]), size = length < room ? length : room;
    char *to = host_block(memory, address, size);
    if (to) memcpy(to, host_arguments[number], size);
    return (int32_t)length;
}

/* After a fault, writes the output that the program still held. */
static void host_write_buffers(char *memory) {
    for (uint32_t handle = 0; handle < STANDARD_STREAMS + MAX_OPEN_FILES; handle++) {
        struct { uint32_t start, end, is_output; } buffer = {0, 0, 0};
        const char *bytes = host_buffers[handle] ? host_block(memory, host_buffers[handle], sizeof buffer) : NULL;
        if (bytes) memcpy(&buffer, bytes, sizeof buffer);
        uint32_t size = buffer.end - buffer.start;
        if (buffer.is_output) host_write(host_file(handle), host_block(memory, buffer.start, size), size);
        host_buffers[handle] = 0;
    }
}

static int32_t host_serve(char *memory, uint32_t address, int32_t error) {
    struct { uint32_t call, a, b, c; } request;
    const char *bytes = host_block(memory, address, sizeof request);
    if (!bytes) return FAILED;
    memcpy(&request, bytes, sizeof request);
    switch (request.call) {
    case CALL_OPEN:
    case CALL_REMOVE: return host_on_path(request.call, memory, request.a, request.b, request.c);
    case CALL_CLOSE: return host_close(host_file(request.a));
    case CALL_READ: return host_read(host_file(request.a), host_block(memory, request.b, request.c), request.c);
    case CALL_WRITE: return host_write(host_file(request.a), host_block(memory, request.b, request.c), request.c);
    case CALL_SEEK: return host_seek(host_file(request.a), (int32_t)request.b, request.c);
    case CALL_ARGUMENT: return host_argument(request.a, memory, request.b, request.c);
    case CALL_ERROR: return error;
    case CALL_IS_TERMINAL:
        return host_file(request.a) ? host_is_terminal(host_file(request.a)->stream) : host_refuse(EBADF);
    case CALL_BUFFER: return host_file(request.a) ? host_buffers[request.a] = request.b, 0 : host_refuse(EBADF);
    }
    return host_refuse(EINVAL);
}

int64_t ${name}_port(void *memory, int32_t port, int32_t writes, int32_t word) {
    static int32_t result, error; /* of the last request, and the last that failed */
    host_fault = 0;
    if (writes == AFTER_A_FAULT) return host_write_buffers(memory), 0;
    if (port == PORT_FILES) {
        if (writes && (result = host_serve(memory, (uint32_t)word, error)) == FAILED) error = host_error();
        return host_fault ? host_fault : (uint32_t)result;
    }
    if (port != PORT_CONSOLE) return (int64_t)TC_NO_DEVICE << 32;
    if (writes) return putchar(word & 0xFF), 0;
    fflush(stdout);
    int byte = getchar();
    return (uint32_t)(byte == EOF ? EMPTY : byte);
}
#endif
