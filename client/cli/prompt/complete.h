/* Decides what Tab offers at the prompt: a command at the start of a line, its options after a
 * dash, and otherwise the columns and the variables in the focus's scope, which it asks the daemon
 * for. */
#pragma once

#include "prompt/commands.h"

/* Adds the words that could stand for the last one of `line`, and returns that one's length. */
size_t complete(const struct inspection *inspection, const char *line, struct words *matches);
