/* How far a mistyped name is from a known one, for "did you mean" hints. The measure is the optimal
 * string alignment distance: adding, dropping or replacing a letter, or swapping two neighbours,
 * each costs one, and no letter is edited twice. A difference of case costs nothing. */
#pragma once

#include <stddef.h>

/* Bounds the time that a hint takes and the stack that it needs. */
enum { MAX_EDITED_LENGTH = 64 };

/* SIZE_MAX, which is close to nothing, if either name is longer than MAX_EDITED_LENGTH. */
size_t edit_distance(const char *a, const char *b);
