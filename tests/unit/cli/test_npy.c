/* Damaged and unusual files. The system tests cover those that NumPy writes. */
#include <string.h>

#include "data/npy.h"
#include "fixtures.h"
#include "proto/base/alloc.h"
#include "support/failure.h"

#define DICT(descr, order, shape)                                                                  \
  "{'descr': " descr ", 'fortran_order': " order ", 'shape': " shape "}"

struct file {
  char bytes[4096];
  size_t length;
};

/* The data is the bytes 1, 2, 3, ... */
static struct file make_file(const char *dict, size_t data_bytes) {
  struct file file = {0};
  FILE *stream = fmemopen(file.bytes, sizeof file.bytes, "w");
  fprintf(stream, "\x93NUMPY\1%c%c%c%s", 0, (int)strlen(dict) % 256, (int)strlen(dict) / 256, dict);
  for (size_t i = 0; i < data_bytes; i++)
    fputc((int)i + 1, stream);
  file.length = (size_t)ftell(stream);
  fclose(stream);
  return file;
}

static bool load(struct loaded *loaded, const heddle_type *type, struct file *file) {
  loaded_init(loaded, type);
  FILE *stream = fmemopen(file->bytes, file->length, "r");
  bool read = npy_read(stream, &loaded->element, &loaded->sink);
  fclose(stream);
  return read;
}

static void reads(const heddle_type *type, const char *dict, size_t data_bytes, const char *json) {
  AUTO(loaded_clear) struct loaded loaded;
  struct file file = make_file(dict, data_bytes);
  if (!load(&loaded, type, &file))
    fail_msg("%s was refused: %s", dict, failure_message());
  assert_loaded(&loaded, json);
}

static void refuses(const char *dict, size_t data_bytes, const char *words) {
  AUTO(loaded_clear) struct loaded loaded;
  struct file file = make_file(dict, data_bytes);
  assert_refused(load(&loaded, &uchar_type, &file), words);
}

static void orders_and_shapes(void **state) {
  (void)state;
  reads(&int_type, DICT("'|u1'", "False", "(2L, 3L)"), 6, "[[1, 2, 3], [4, 5, 6]]");
  reads(&int_type, DICT("'|u1'", "True", "(2, 3)"), 6, "[[1, 3, 5], [2, 4, 6]]");
  reads(&float3_type, DICT("'|u1'", "True", "(2, 3)"), 6, "[[1, 3, 5], [2, 4, 6]]");
  reads(&int_type, DICT("'>u2'", "False", "()"), 2, "258");
  reads(&int_type, DICT("'<u2'", "False", "(1,)"), 2, "[513]");
  reads(&float2_type,
        DICT("[(('x', 's0'), '|u1'), ('', '|V2'), (('y', 's1'), '|u1')]", "False", "(1,)"), 4,
        "[[1, 4]]");
}

static void lying_headers_are_refused(void **state) {
  (void)state;
  refuses(DICT("'|u1'", "False", "(4,)"), 3, "cut short");
  refuses(DICT("'|u1'", "False", "(4,)"), 5, "too long");
  refuses(DICT("'|u1'", "False", "(0,)"), 0, "no elements");
  refuses(DICT("'|u1'", "False", "(-1,)"), 1, "damaged");
  refuses(DICT("'|u1'", "False", "(4294967296, 4294967296)"), 1, "too large");
  refuses(DICT("'|u1'", "False", "(1,1,1,1,1,1,1,1,1)"), 1, "9 axes");
  refuses(DICT("'|u1'", "1", "(1,)"), 1, "damaged");
  refuses(DICT("'|O'", "False", "(1,)"), 1, "Python objects");
  refuses(DICT("'<U3'", "False", "(1,)"), 12, "'<U3'");
  refuses(DICT("'<f16'", "False", "(1,)"), 16, "'<f16'");
  refuses(DICT("'|V4'", "False", "(1,)"), 4, "no numbers");
  refuses(DICT("[('a', '|u1', (99999, 99999))]", "False", "(1,)"), 1, "at most");
  refuses(DICT("'<u2'", "False", "(1, 1)"), 2, "element [0, 0]: 513 is outside");
  refuses("{'descr': '|u1'}", 1, "damaged");

  char deep[200] = {0};
  memset(deep, '[', sizeof deep - 1);
  refuses(deep, 0, "nested");
}

static void every_truncation_is_refused(void **state) {
  (void)state;
  struct file file = make_file(DICT("[('a', '>i2'), ('b', '|u1')]", "False", "(2,)"), 6);
  while (--file.length > 0) {
    AUTO(loaded_clear) struct loaded loaded;
    assert_refused(load(&loaded, &float2_type, &file),
                   file.length < 6 ? "not a .npy" : "cut short");
  }
}

static void structs_become_dtypes(void **state) {
  (void)state;
  AUTO(element_clear) struct element element;
  assert_true(element_from_type(&nested_type, &element));
  assert_string_equal(element.fields,
                      "[('taps', '<i4', (2,)), ('whole', '<i4'), ('', '|V4'), ('inner', [('id', "
                      "'|u1'), ('', '|V7'), ('at', '<f4', (2,)), ('mass', '<f4'), ('', '|V4')])]");
  assert_string_equal(element.columns[5].name, "inner.at[1]");
  assert_int_equal(element.columns[5].offset, 28);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(orders_and_shapes),
      cmocka_unit_test(lying_headers_are_refused),
      cmocka_unit_test(every_truncation_is_refused),
      cmocka_unit_test(structs_become_dtypes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
