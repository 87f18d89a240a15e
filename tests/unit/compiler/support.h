/* Plays the daemon to a real heddle-compiler, whose path is in HEDDLE_COMPILER. */
#pragma once

#include "daemon/common/compiler.pb-c.h"
#include "proto/base/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

enum { MAX_TEST_FILES = 8, MAX_TEST_OPTIONS = 12 };

struct test_file {
  const char *path;
  const char *text;
  size_t size; /* 0 for a string */
};

struct program {
  struct test_file files[MAX_TEST_FILES];
  const char *options[MAX_TEST_OPTIONS];
  const char *probe_output; /* if NULL, PoCL answers */
  bool probe_fails;
  uint32_t address_bits;        /* 64 if left out */
  const char *resumable_kernel; /* to lower, if any */
  uint32_t checks;
  const char *extensions; /* in place of the usual ones */
};

struct outcome {
  const Hd__CompileResult *result;
  const char *probe; /* NULL if there was none */
};

/* Group fixtures. Outcomes last until the teardown. */
int support_setup(void **state);
int support_teardown(void **state);

const char *test_directory(void);
struct outcome run_compiler(const struct program *program);

/* Fails the test if clang rejected the program. */
const Hd__Reflection *reflection_of(struct outcome outcome);
const Hd__Reflection *reflect_text(const char *text);
const Hd__Kernel *kernel_named(const Hd__Reflection *reflection, const char *name);

/* Runs one work-item of a kernel whose only argument is 64 KiB of zeros, on PoCL, and returns those
 * bytes. NULL if the source does not build. */
void *run_on_pocl(const char *source, const char *kernel_name);

void assert_contains(const char *text, const char *part);
