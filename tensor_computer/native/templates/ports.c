/* The console and the host-file port, on the standard C library. One file of a program defines TC_PORTS to get them. */
#ifdef TC_PORTS
#include <stdio.h>
#include <string.h>

enum { $constants };

static int host_argument_count; /* what the program is told of its command line */
static char **host_arguments;
static struct host_file { FILE *stream; const char *mode; } host_files[STANDARD_STREAMS + MAX_OPEN_FILES];
static int64_t host_fault;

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

static int32_t host_open(const char *path, uint32_t number) {
    static const char *const modes[] = {$modes};
    const char *mode = number < sizeof modes / sizeof *modes ? modes[number] : NULL;
    for (int handle = STANDARD_STREAMS; mode && handle < STANDARD_STREAMS + MAX_OPEN_FILES; handle++) {
        if (host_files[handle].stream) continue;
        host_files[handle] = (struct host_file){fopen(path, mode), mode};
        if (!host_files[handle].stream) break;
        if (*mode == 'a') fseek(host_files[handle].stream, 0, SEEK_END);
        return handle;
    }
    return FAILED;
}

static int32_t host_on_path(uint32_t call, char *memory, uint32_t address, uint32_t size, uint32_t mode) {
    char path[MAX_PATH_BYTES + 1] = {0}, *bytes = size > MAX_PATH_BYTES ? NULL : host_block(memory, address, size);
    if (!bytes || strlen(memcpy(path, bytes, size)) != size) return FAILED;
    return call == CALL_OPEN ? host_open(path, mode) : remove(path) ? FAILED : 0;
}

static int32_t host_read(struct host_file *file, char *to, uint32_t size) {
    uint32_t count = 0;
    if (!to || !file || (*file->mode != 'r' && file->mode[1] != '+')) return FAILED;
    fflush(stdout);
    clearerr(file->stream);
    if (file->stream == stdin) { /* a terminal gives a line at a time */
        for (int byte = 0; count < size && byte != '\n' && (byte = getchar()) != EOF;) to[count++] = (char)byte;
    } else {
        count = (uint32_t)fread(to, 1, size, file->stream);
        fseek(file->stream, 0, SEEK_CUR); /* C asks for this between a read and a write */
    }
    return ferror(file->stream) ? FAILED : (int32_t)count;
}

static int32_t host_write(struct host_file *file, const char *from, uint32_t size) {
    if (!from || !file || !strcmp(file->mode, "rb")) return FAILED;
    fflush(stdout);
    return fwrite(from, 1, size, file->stream) != size || fflush(file->stream) ? FAILED : (int32_t)size;
}

static int32_t host_seek(struct host_file *file, int32_t offset, uint32_t whence) {
    static const int origins[] = {SEEK_SET, SEEK_CUR, SEEK_END};
    long before = file && whence < sizeof origins / sizeof *origins ? ftell(file->stream) : -1;
    if (before < 0 || fseek(file->stream, 0, origins[whence])) return FAILED;
    int64_t position = (int64_t)ftell(file->stream) + offset;
    int is_valid = position >= 0 && position <= INT32_MAX;
    fseek(file->stream, is_valid ? (long)position : before, SEEK_SET);
    return is_valid ? (int32_t)position : FAILED;
}

static int32_t host_close(struct host_file *file) {
    if (!file || file < host_files + STANDARD_STREAMS) return file ? 0 : FAILED;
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

static int32_t host_serve(char *memory, uint32_t address) {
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
    }
    return FAILED;
}

int64_t ${name}_port(void *memory, int32_t port, int32_t writes, int32_t word) {
    static int32_t result; /* of the last request */
    host_fault = 0;
    if (port == PORT_FILES) {
        if (writes) result = host_serve(memory, (uint32_t)word);
        return host_fault ? host_fault : (uint32_t)result;
    }
    if (port != PORT_CONSOLE) return (int64_t)TC_NO_DEVICE << 32;
    if (writes) return putchar(word & 0xFF), 0;
    fflush(stdout);
    int byte = getchar();
    return (uint32_t)(byte == EOF ? EMPTY : byte);
}
#endif
