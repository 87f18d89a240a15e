/* Lists and forgets the user's stored tuning results, for `heddle tune --list` and `--forget`. */
#pragma once

#include "verb.h"

bool stored_list(const struct invocation *invocation);

/* Each operand is a winner's id, a kernel's name, a file or `all`. */
bool stored_forget(const struct invocation *invocation);
