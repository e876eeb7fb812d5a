/* A C compiler for the tensor computer, which compiles itself.
 *
 *     cc [-E] [-Uname] [-Dname[=value]] [-Ifolder] [-Nunit] FILE.c
 *
 * It turns one translation unit into assembly on standard output, cut into definitions for the linker. The passes are
 * listed below in the order that they run. They keep to the subset of C that stage 0 compiles: no long long,
 * bit-fields, unions, goto, or structs by value. No expression depends on the order in which operands are evaluated, so
 * that any compiler builds one that emits the same code.
 */
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "base.h"
#include "token.h"
#include "tree.h"
#include "code.h"

#include "memory.c"
#include "text.c"
#include "wide.c"

#include "source.c"
#include "lexer.c"
#include "macro.c"
#include "preprocessor.c"

#include "types.c"
#include "symbols.c"
#include "literal.c"
#include "parse_type.c"
#include "parse_expression.c"
#include "parse_initializer.c"
#include "parse_statement.c"
#include "parse_declaration.c"
#include "check.c"
#include "fold.c"

#include "code.c"
#include "lower_wide.c"
#include "lower_place.c"
#include "lower_expression.c"
#include "lower_statement.c"
#include "optimize.c"
#include "reuse.c"
#include "allocate.c"
#include "emit.c"
#include "data.c"

char *unit_name = "0";

int main(int count, char **arguments) {
    int only_preprocess = 0;
    start_memory();
    start_lexer();
    start_types();
    start_preprocessor();
    for (int i = 1; i < count - 1; i++) {
        char *value = arguments[i] + 2;
        switch (arguments[i][0] == '-' ? arguments[i][1] : 0) {
        case 'D': predefine(value); break;
        case 'U': intern_text(value)->macro = NULL; break;
        case 'I': push(&include_folders, value); break;
        case 'N': unit_name = value; break;
        case 'E': only_preprocess = 1; break;
        default: fail(NULL, "unknown option %s", arguments[i]);
        }
    }
    if (count < 2) fail(NULL, "no input file");
    Token *tokens = preprocess(arguments[count - 1]);
    if (only_preprocess) print_tokens(tokens);
    else translation_unit(tokens);
    flush(&output, STDOUT_FILENO);
    return 0;
}
