/* Splits the command line into a verb, options and operands, which may come in any order. */
#pragma once

#include "verb.h"

/* `verbs` ends with NULL. Without a verb, it succeeds only for --help and --version. Clear
 * `*invocation` whether or not this succeeds. */
bool command_line_parse(int argc, char **argv, const struct verb *const *verbs,
                        struct invocation *invocation);
void invocation_clear(struct invocation *invocation);

bool invocation_has(const struct invocation *invocation, int option);

/* Refuses the invocation, and shows the verb's usage. */
bool invocation_misused(const struct invocation *invocation, const char *problem);
