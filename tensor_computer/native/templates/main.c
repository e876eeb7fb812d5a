#ifndef TC_NO_MAIN
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void host_report(int32_t status, int32_t address) {
    static const char *const causes[] = {$cause_texts};
    int cause = TC_CAUSE(status);
    fflush(stdout);
    if (cause < TC_ARRAYS_TOO_LARGE) fprintf(stderr, "fault at PC %d: ", (int)TC_PC(status));
    fputs(causes[cause], stderr);
    if ($is_addressed) fprintf(stderr, " 0x%" PRIx32, (uint32_t)address);
    fputc('\n', stderr);
}

$main#endif
