/* Strings. The compiler needs this file, so it keeps to the subset of stage 0. */
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <wchar.h>

void *malloc(size_t);

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

size_t strnlen(const char *text, size_t most) {
    size_t length = 0;
    while (length != most && text[length]) length++;
    return length;
}

char *strcpy(char *to, const char *from) {
    for (size_t i = 0; (to[i] = from[i]); i++) continue;
    return to;
}

char *strncpy(char *to, const char *from, size_t size) {
    size_t length = strnlen(from, size);
    memset(to + length, 0, size - length);
    return memcpy(to, from, length);
}

char *strcat(char *to, const char *from) {
    strcpy(to + strlen(to), from);
    return to;
}

char *strncat(char *to, const char *from, size_t most) {
    size_t length = strnlen(from, most);
    ((char *)memcpy(to + strlen(to), from, length))[length] = 0;
    return to;
}

char *strndup(const char *text, size_t most) {
    char *copy = malloc(strnlen(text, most) + 1);
    if (!copy) return NULL;
    *copy = 0;
    return strncat(copy, text, most);
}

char *strdup(const char *text) { return strndup(text, -1); }

size_t strxfrm(char *to, const char *from, size_t size) {
    size_t length = strlen(from);
    if (length < size) strcpy(to, from);
    return length;
}

int strcmp(const char *first, const char *second) {
    const unsigned char *a = (const unsigned char *)first, *b = (const unsigned char *)second;
    for (size_t i = 0;; i++) {
        int c = a[i], difference = c - b[i];
        if (difference || !c) return difference;
    }
}

int strncmp(const char *a, const char *b, size_t most) {
    for (size_t i = 0; i != most; i++)
        if (a[i] != b[i] || !a[i]) return (unsigned char)a[i] - (unsigned char)b[i];
    return 0;
}

int strcoll(const char *a, const char *b) { return strcmp(a, b); }

int strncasecmp(const char *a, const char *b, size_t most) {
    for (size_t i = 0; i != most; i++) {
        int difference = tolower((unsigned char)a[i]) - tolower((unsigned char)b[i]);
        if (difference || !a[i]) return difference;
    }
    return 0;
}

int strcasecmp(const char *a, const char *b) { return strncasecmp(a, b, -1); }

char *strchr(const char *text, int wanted) {
    for (char c = wanted; *text != c; text++)
        if (!*text) return NULL;
    return (char *)text;
}

char *strrchr(const char *text, int wanted) {
    for (const char *each = text + strlen(text); each >= text; each--)
        if (*each == (char)wanted) return (char *)each;
    return NULL;
}

char *strstr(const char *text, const char *wanted) {
    size_t length = strlen(wanted);
    if (!length) return (char *)text;
    while ((text = strchr(text, *wanted)) && strncmp(text, wanted, length)) text++;
    return (char *)text;
}

size_t strspn(const char *text, const char *set) {
    size_t length = 0;
    while (text[length] && strchr(set, text[length])) length++;
    return length;
}

size_t strcspn(const char *text, const char *set) {
    size_t length = 0;
    while (!strchr(set, text[length])) length++;
    return length;
}

char *strpbrk(const char *text, const char *set) {
    text += strcspn(text, set);
    return *text ? (char *)text : NULL;
}

char *strtok_r(char *text, const char *separators, char **rest) {
    if (!text) text = *rest;
    text += strspn(text, separators);
    *rest = text + strcspn(text, separators);
    if (*rest == text) return NULL;
    if (**rest) *(*rest)++ = 0;
    return text;
}

static char *unread_tokens = "";

char *strtok(char *text, const char *separators) { return strtok_r(text, separators, &unread_tokens); }

char *strerror(int number) {
    switch (number) {
    case 0: return "Success";
    case EPERM: return "Operation not permitted";
    case ENOENT: return "No such file or directory";
    case EIO: return "Input/output error";
    case EBADF: return "Bad file descriptor";
    case ENOMEM: return "Cannot allocate memory";
    case EACCES: return "Permission denied";
    case EEXIST: return "File exists";
    case ENOTDIR: return "Not a directory";
    case EISDIR: return "Is a directory";
    case EINVAL: return "Invalid argument";
    case EMFILE: return "Too many open files";
    case EFBIG: return "File too large";
    case ENOSPC: return "No space left on device";
    case ESPIPE: return "Illegal seek";
    case EROFS: return "Read-only file system";
    case EDOM: return "Numerical argument out of domain";
    case ERANGE: return "Numerical result out of range";
    case ENAMETOOLONG: return "File name too long";
    case ELOOP: return "Too many levels of symbolic links";
    case EILSEQ: return "Invalid or incomplete multibyte or wide character";
    default: return "Unknown error";
    }
}

size_t wcslen(const wchar_t *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

int wcscmp(const wchar_t *a, const wchar_t *b) {
    for (; *a && *a == *b; a++) b++;
    return (*a > *b) - (*a < *b);
}

wchar_t *wcscpy(wchar_t *to, const wchar_t *from) { return memcpy(to, from, (wcslen(from) + 1) * sizeof(wchar_t)); }
