/* Buffers are memfds sealed against resizing, so that no process that maps one can be made to
 * fault by another. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A zeroed, sealed memfd, or -1 with errno set. */
int memfd_create_sealed(uint64_t bytes);

/* Whether `descriptor` is such a memfd of exactly `bytes`, open for reading and writing. */
bool memfd_verify(int descriptor, uint64_t bytes);
