/* Reads from a stream that may be a file or a pipe. A pipe cannot tell its length, so a reader that
 * needs the length first has to take all of it into memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* For what has to be held in memory before its shape is known. */
enum { MAX_SLURPED_BYTES = 1 << 30 };

/* False, without a failure, for a stream that cannot tell. */
bool stream_remaining(FILE *stream, uint64_t *bytes);

/* Refuses a stream that ends early. */
bool stream_read(FILE *stream, void *data, size_t bytes);

/* All the rest, with a NUL after it. Free `*data` whether or not this succeeds. */
bool stream_slurp(FILE *stream, char **data, size_t *bytes);
