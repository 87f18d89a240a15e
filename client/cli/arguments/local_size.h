/* Evaluates the size of a local argument, as in `tmp=local:2*$local`. An expression has whole
 * numbers, + - * /, parentheses, `$local` for the group's size, and `$local.x`, `.y` or `.z` for
 * its extent on one axis. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The result is above zero. */
bool local_size_evaluate(const char *text, const uint64_t local[3], uint64_t *elements);
