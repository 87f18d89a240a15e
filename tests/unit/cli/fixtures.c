#include "fixtures.h"

#include <stdlib.h>
#include <string.h>

#include "data/array_text.h"
#include "proto/base/alloc.h"
#include "support/failure.h"

#define MEMBER(name, type, offset) (&(const heddle_member){name, &(type), offset})
#define MEMBERS(...) ((const heddle_member *const[]){__VA_ARGS__})

const heddle_type uchar_type = {HEDDLE_TYPE_SCALAR, HEDDLE_UCHAR, "uchar", 1, 1, NULL, NULL};
const heddle_type int_type = {HEDDLE_TYPE_SCALAR, HEDDLE_INT, "int", 4, 1, NULL, NULL};
const heddle_type float_type = {HEDDLE_TYPE_SCALAR, HEDDLE_FLOAT, "float", 4, 1, NULL, NULL};
const heddle_type float2_type = {HEDDLE_TYPE_VECTOR, HEDDLE_FLOAT, "float2", 8, 2, NULL, NULL};
const heddle_type float3_type = {HEDDLE_TYPE_VECTOR, HEDDLE_FLOAT, "float3", 16, 3, NULL, NULL};

const heddle_type particle_type = {.kind = HEDDLE_TYPE_STRUCT,
                                   .name = "particle",
                                   .size = 24,
                                   .count = 3,
                                   .members = MEMBERS(MEMBER("id", uchar_type, 0),
                                                      MEMBER("at", float2_type, 8),
                                                      MEMBER("mass", float_type, 16))};

static const heddle_type taps_type = {
    .kind = HEDDLE_TYPE_ARRAY, .name = "int[2]", .size = 8, .count = 2, .element = &int_type};
static const heddle_type either_type = {
    .kind = HEDDLE_TYPE_UNION,
    .name = "union",
    .size = 4,
    .count = 2,
    .members = MEMBERS(MEMBER("whole", int_type, 0), MEMBER("real", float_type, 0))};
const heddle_type nested_type = {.kind = HEDDLE_TYPE_STRUCT,
                                 .name = "nested",
                                 .size = 40,
                                 .count = 3,
                                 .members = MEMBERS(MEMBER("taps", taps_type, 0),
                                                    MEMBER("", either_type, 8),
                                                    MEMBER("inner", particle_type, 16))};

static bool reserve(void *context, const struct shape *shape, uint64_t bytes, void **data) {
  struct loaded *loaded = context;
  assert_null(loaded->array.data);
  *data = memset(xalloc(bytes, 1), 0xaa, bytes);
  loaded->array = (struct array){&loaded->element, *shape, *data};
  return true;
}

void loaded_init(struct loaded *loaded, const heddle_type *type) {
  *loaded = (struct loaded){.sink = {reserve, loaded}};
  assert_true(element_from_type(type, &loaded->element));
}

void loaded_clear(struct loaded *loaded) {
  element_clear(&loaded->element);
  free((void *)loaded->array.data);
}

void assert_loaded(const struct loaded *loaded, const char *json) {
  char text[1024] = {0};
  FILE *stream = fmemopen(text, sizeof text, "w");
  array_write_json(stream, &loaded->array);
  fclose(stream);
  assert_string_equal(text, json);
}

void assert_refused(bool succeeded, const char *words) {
  if (succeeded)
    fail_msg("accepted, instead of refused with \"%s\"", words);
  if (!strstr(failure_message(), words))
    fail_msg("\"%s\" lacks \"%s\"", failure_message(), words);
  assert_int_equal(failure_status(), STATUS_BAD_INPUT);
  failure_clear();
}
