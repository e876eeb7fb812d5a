#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "show.h"

void first(void) { puts("registered first"); }
void second(void) { printf("registered second, "); }

int main(void) {
    char line[8];
    static char block[10000], again[10000];
    int number;
    SHOW(scanf("%d", &number)); SHOW(number); SHOW(getchar()); SHOW(ungetc('!', stdin));
    while (fgets(line, sizeof line, stdin)) TEXT(line);
    SHOW(feof(stdin) != 0); SHOW(getchar());

    FILE *file = fopen("notes.txt", "w");
    SHOW(fwrite("hello\nworld\n", 3, 4, file)); SHOW(fprintf(file, "%d", 42)); SHOW(ftell(file));
    SHOW(fgetc(file)); SHOW(ferror(file) != 0); clearerr(file); SHOW(ferror(file)); SHOW(fclose(file));
    file = fopen("notes.txt", "a"); fputs("!\n", file); fclose(file);
    file = fopen("notes.txt", "r+");
    SHOW(getc(file)); SHOW(fseek(file, 2, SEEK_CUR)); SHOW(putc('L', file)); SHOW(fseek(file, -4, SEEK_END));
    SHOW(fscanf(file, "%d", &number)); SHOW(number); SHOW(ftell(file)); rewind(file);
    SHOW(fread(block, 5, 9, file)); TEXT(block); SHOW(feof(file) != 0); SHOW(ungetc('u', file)); SHOW(feof(file)); SHOW(getc(file));
    file = freopen("notes.txt", "w+", file);
    for (int i = 0; i < 10000; i++) block[i] = i * 7;
    fpos_t place;
    fputc(1, file); fgetpos(file, &place); SHOW(fwrite(block, 1, sizeof block, file)); fsetpos(file, &place);
    SHOW(fread(again, 1, sizeof again, file)); SHOW(memcmp(block, again, sizeof block)); fclose(file);
    file = fopen("notes.txt", "rb"); SHOW(fputc('x', file)); SHOW(fseek(file, -1, SEEK_SET)); fclose(file);
    file = fopen("notes.txt", "w"); fputs("again", file); SHOW(fgetc(file)); TEXT(strerror(errno));
    SHOW(freopen(NULL, "r", file) == file); SHOW(fgetc(file)); SHOW(fseek(file, -9, SEEK_SET)); TEXT(strerror(errno));
    SHOW(fclose(file)); SHOW(close(77)); TEXT(strerror(errno)); SHOW(freopen(NULL, "rb", stdin) == stdin);
    SHOW(remove("notes.txt")); SHOW(fopen("notes.txt", "r") == NULL); TEXT(strerror(errno)); SHOW(remove("notes.txt"));
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    atexit(first); atexit(second);
    exit(259);
}
