/* Splits the command line into a verb, options and operands, which may come in any order. It takes
 * the options that all verbs share, such as --connect and --json, and leaves the verb's own in the
 * invocation, in the order given. A mistyped verb or option gets a suggestion. */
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
