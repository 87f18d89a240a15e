/* Tells from the source's text what debug information does not: where statements begin. A wrong
 * guess costs only a stop too many or too few. */
#pragma once

#include "daemon/compiler/ir/table.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

/* `text` is flat, with #line marks, and outlives the table. Free it with table_free(). */
struct table lines_index(const char *text);

/* The rest of the text from the start of a line, or "" if there is no such line. */
const char *lines_text(const struct table *lines, const char *file, unsigned number);

/* The first line of the statement to which an instruction belongs; 0 if it has no location. */
unsigned lines_statement(const struct table *lines, LLVMValueRef instruction);

/* Whether the source has `break`, `continue`, `goto` or `return` at an instruction's location. */
bool lines_jump(const struct table *lines, LLVMValueRef instruction);
