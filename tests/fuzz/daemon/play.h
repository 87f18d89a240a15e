/* Plays a packed Script to the embedded daemon. Afterwards the client goes away, its detached jobs
 * and kept buffers are given up and the workers are killed: then no job or buffer may be left. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void play(const uint8_t *data, size_t size, bool with_lies);
