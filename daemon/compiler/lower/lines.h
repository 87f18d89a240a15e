/* Reads the source's text for what debug information does not say: where statements begin.
 *
 * A statement that spans several lines should be one step of the debugger, but its instructions hop
 * between those lines. So each line is mapped to the first line of its statement. This is a guess
 * from punctuation, and a wrong one costs only a stop too many or too few.
 *
 *   4   sum = a[i] +       statement 4
 *   5         b[i];        statement 4
 *   6   i++;               statement 6 */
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
