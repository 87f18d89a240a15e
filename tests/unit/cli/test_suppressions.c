#include <stdlib.h>
#include <string.h>

#include "check/suppressions.h"
#include "fixtures.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/escape.h"

/* `expected` has "SOURCE-LINE KINDS|KERNEL|FILE|LINE" for each, with the kinds in hexadecimal. */
static void reads(const char *text, const char *expected) {
  AUTO(suppressions_clear) struct suppressions all = {0};
  AUTO_FREE char *found = NULL;
  assert_true(suppressions_parse(&all, "s.txt", text));
  for (size_t i = 0; i < all.count; i++) {
    const heddle_suppression *item = &all.items[i];
    AUTO_FREE char *one = xformat("%zu %x|%s|%s|%u", all.origins[i].line, item->kinds, item->kernel,
                                  item->file, item->line);
    text_join(&found, "; ", one);
  }
  assert_string_equal(found ? found : "", expected);
}

static void refuses(const char *text, const char *words) {
  AUTO(suppressions_clear) struct suppressions all = {0};
  assert_refused(suppressions_parse(&all, "s.txt", text), words);
}

static void each_part_may_be_left_out(void **state) {
  (void)state;
  reads("", "");
  reads("race", "1 10|||0");
  reads("* blur_*", "1 ff|blur_*||0");
  reads("race,nan * lib/*.h", "1 90|*|lib/*.h|0");
  reads("version 1\nout-of-bounds k k.cl:12\n", "2 1|k|k.cl|12");
}

static void files_are_read_as_editors_save_them(void **state) {
  (void)state;
  reads(BYTE_ORDER_MARK "version = 1\r\n\r\n\trace\tk\tk.cl:3 \r\nnan\r\n",
        "3 10|k|k.cl|3; 4 80|||0");
  reads("race\rnan\r", "1 10|||0; 2 80|||0");
  reads("# why\nrace, nan k # more\n  # again", "2 90|k||0");
}

static void a_path_may_have_spaces_colons_and_hashes(void **state) {
  (void)state;
  reads("race k my kernels/a#1 b.cl:7", "1 10|k|my kernels/a#1 b.cl|7");
  reads("race k \"a b.cl\":7\nrace k 'a b.cl:7'", "1 10|k|a b.cl|7; 2 10|k|a b.cl|7");
  reads("race k 12:30/a.cl", "1 10|k|12:30/a.cl|0");
}

static void a_refusal_names_the_line(void **state) {
  (void)state;
  refuses("race\r\nraces", "s.txt:2: 'races' is not a kind");
  refuses("race,", "s.txt:1: '' is not a kind");
  refuses("race k.cl:3", "'k.cl:3' cannot match a kernel");
  refuses("race k k.cl:0", "'0' is not a line");
  refuses("race k k.cl:3-5", "'3-5' is not a line");
  refuses("race k k.cl:4294967296", "is not a line");
  refuses("race k\xc2\xa0k", "no-break space");
  refuses("same-value", "is a label");
  refuses("# new\nversion 2", "s.txt:2: heddle " HEDDLE_VERSION " reads only version 1");
  refuses("race\nversion 1", "must come before");
}

static void the_limits_are_a_launchs(void **state) {
  (void)state;
  AUTO_FREE char *many = NULL;
  for (int i = 0; i < 1025; i++)
    text_join(&many, "\n", "race");
  refuses(many, "s.txt:1025: there can be 1024");
  AUTO_FREE char *wide = xformat("race k %0*d", MAX_GLOB_BYTES, 0);
  refuses(wide, "longer than");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_part_may_be_left_out),
      cmocka_unit_test(files_are_read_as_editors_save_them),
      cmocka_unit_test(a_path_may_have_spaces_colons_and_hashes),
      cmocka_unit_test(a_refusal_names_the_line),
      cmocka_unit_test(the_limits_are_a_launchs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
