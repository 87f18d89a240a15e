/* What Tab offers: commands, their options, the variables in scope, and columns. */
#pragma once

#include "prompt/commands.h"

/* Adds the words that could stand for the last one of `line`, and returns that one's length. */
size_t complete(const struct inspection *inspection, const char *line, struct words *matches);
