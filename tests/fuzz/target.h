/* What libFuzzer calls, and how a target reports a finding that no sanitizer would. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* It writes to standard output, since standard error is closed to silence the daemon's log. */
#define REQUIRE(condition) ((condition) ? (void)0 : require_failed(__FILE__, __LINE__, #condition))

static inline _Noreturn void require_failed(const char *file, int line, const char *condition) {
  printf("%s:%d: it does not hold that %s\n", file, line, condition);
  fflush(stdout);
  abort();
}
