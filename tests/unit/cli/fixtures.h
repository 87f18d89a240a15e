/* Kernel types, and a sink in ordinary memory. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "data/array.h"

extern const heddle_type uchar_type, int_type, float_type, float2_type, float3_type;

/* struct { uchar id; float2 at; float mass; }, in 24 bytes */
extern const heddle_type particle_type;

/* struct { int taps[2]; union { int whole; float real; }; particle inner; }, in 40 bytes */
extern const heddle_type nested_type;

struct loaded {
  struct element element;
  struct array array;
  struct array_sink sink;
};

void loaded_init(struct loaded *loaded, const heddle_type *type);
void loaded_clear(struct loaded *loaded);

/* Compares shape and contents, as JSON. */
void assert_loaded(const struct loaded *loaded, const char *json);

/* Checks that the current failure blames the input and mentions `words`, and clears it. */
void assert_refused(bool succeeded, const char *words);
