#include <string.h>

#include "data/delimited.h"
#include "fixtures.h"
#include "support/alloc.h"
#include "support/failure.h"

static void reads(const heddle_type *type, const char *text, const char *json) {
  AUTO(loaded_clear) struct loaded loaded;
  loaded_init(&loaded, type);
  if (!delimited_read("test", text, strlen(text), &loaded.element, &loaded.sink))
    fail_msg("%s\nwas refused: %s", text, failure_message());
  assert_loaded(&loaded, json);
}

static void refuses(const heddle_type *type, const char *text, const char *words) {
  AUTO(loaded_clear) struct loaded loaded;
  loaded_init(&loaded, type);
  assert_refused(delimited_read("test", text, strlen(text), &loaded.element, &loaded.sink), words);
}

static void every_dialect_reads_like_the_clean_file(void **state) {
  (void)state;
  static const char *const files[] = {
      "1.5,-2\n3,4000\n",
      "1.5,-2\n3,4000",
      "\ufeff1.5,-2\r\n3,4000\r\n",
      "1.5,-2\r3,4000\r",
      "1.5;-2\n3;4e3\n",
      "1.5\t-2\n3\t4000\n",
      "  1.5   -2\n    3 4000 \n",
      "1.5, -2\n3,\t4000\n",
      "\"1.5\",\"-2\"\n\"3\", \"4000\"\n",
      "\"1.5\" \"-2\"\n\"3\" \"4000\"\n",
      "a,b\n1.5,-2\n3,4000\n",
      "\"two\nlines; a\",b\n1.5,-2\n3,4000\n",
      "Results; run 7\n\nExported,2024-01-31\na,b\nm,s\n1.5,-2\n3,4000\n",
      "# a b c\n1.5 -2\n# more\n3 4000\n",
      "1.5,-2,\n\n  \n3,4000,\n,,\n",
      "sep=;\n1,5;-2\n3;4000\n",
      "a;b\n1,5;-2\n3;4000,000\n",
      "1,5\t-2\n3\t4000\n",
      "\"1,5\",-2\n3,4000\n",
      "Na,K\n1.5,-2\n3,4000\n",
  };
  for (size_t i = 0; i < COUNT_OF(files); i++)
    reads(&float_type, files[i], "[[1.5, -2], [3, 4000]]");
}

static void shapes_count_elements(void **state) {
  (void)state;
  reads(&int_type, "1\n2\n3\n", "[1, 2, 3]");
  reads(&int_type, "1,2,3\n", "[1, 2, 3]");
  reads(&float3_type, "1,2,3\n4,5,6\n", "[[1, 2, 3], [4, 5, 6]]");
  reads(&float2_type, "1\n2\n3\n4\n", "[[1, 2], [3, 4]]");
  reads(&float2_type, "1,2,3,4\n5,6,7,8\n", "[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]");
  reads(&float_type, "nan,inf\n", "[\"NaN\", \"Infinity\"]");
  refuses(&float3_type, "1,2\n3,4\n5,6\n", "its rows have 2 numbers, but one float3 has 3");
}

static void headings_name_members(void **state) {
  (void)state;
  const char *one = "[{\"id\": 1, \"at\": [2, 3], \"mass\": 4}]";
  reads(&particle_type, "1,2,3,4\n", one);
  reads(&particle_type, "MASS,at[1],at[0],id\n4,3,2,1\n", one);
  reads(&particle_type, "label,id,at[0],at[1],mass,comment\nfirst,1,2,3,4,\n", one);
  reads(&float2_type, "y,x\n2,1\n", "[[1, 2]]");
  refuses(&particle_type, "id,at[0],at[1],weight\n1,2,3,4\n", "no column for member mass");
  refuses(&particle_type, "id,at[0],at[1],mass\n1,2,3,4\n1,2,3\n", "line 3, column 4");
}

static void no_data_row_is_dropped(void **state) {
  (void)state;
  refuses(&float_type, "n/a,2\n3,4\n", "line 1, column 1: 'n/a' is not a number");
  refuses(&float_type, "a,b\n1,\n3,4\n", "line 2 has 1 value, but the heading");
  refuses(&float_type, "x\n#DIV/0!\n3\n", "line 2, column 1");
  refuses(&float_type, "x\nabout 5\n3\n", "line 2, column 1");
  refuses(&float_type, "(5)\n3\n", "line 1, column 1");
  refuses(&float_type, "\u22125\n3\n", "line 1, column 1");
  refuses(&float_type, "1,oops\nsome,words\n3,4\n", "line 1, column 2");
  refuses(&float_type, "1,2\r\n\r\n3,4\r\nTotal,6\r\n", "line 4, column 1");
  refuses(&float_type, "1,2,3\n4,,6\n", "line 2, column 2: the cell is empty");
  refuses(&float_type, "1,2\n3,4\n5", "line 3 has 1 value, but line 1 has 2");
  refuses(&float_type, "1,2\n\"3,4\n5,6\n", "line 2 opens a quote");
  refuses(&uchar_type, "1\n256\n", "line 2, column 1: 256 is outside the range of uchar");
}

static void ambiguous_files_are_refused(void **state) {
  (void)state;
  refuses(&float_type, "1,234;5\n", "decimal comma or a thousands separator");
  refuses(&float_type, "1.234;2,5\n", "one decimal mark");
  refuses(&float_type, "\"1,234.5\",2\n", "thousands separators");
  refuses(&float_type, "1\u00a0234,5;2\n", "thousands separators");
  refuses(&float_type, "x\n1,5\n2,25\n", "may be one number or 2");
  refuses(&float_type, "x\n1 234\n5 678\n", "may be one number or 2");
  refuses(&float_type, "a,b\n1,5,2,5\n", "names 2 columns");
  refuses(&float_type, ",a\n0,1.5\n1,2.5\n", "row numbers");
  reads(&float_type, "sep=;\nx\n1,5\n2,25\n", "[1.5, 2.25]");
  reads(&float_type, "sep=,\nx\n1,5\n2,25\n", "[[1, 5], [2, 25]]");
}

static void files_without_data_are_refused(void **state) {
  (void)state;
  refuses(&float_type, "", "empty");
  refuses(&float_type, "a,b\n", "no rows of numbers");
  AUTO(loaded_clear) struct loaded loaded;
  loaded_init(&loaded, &float_type);
  assert_refused(delimited_read("test",
                                "\xff\xfe"
                                "1\0",
                                4, &loaded.element, &loaded.sink),
                 "UTF-16");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_dialect_reads_like_the_clean_file),
      cmocka_unit_test(shapes_count_elements),
      cmocka_unit_test(headings_name_members),
      cmocka_unit_test(no_data_row_is_dropped),
      cmocka_unit_test(ambiguous_files_are_refused),
      cmocka_unit_test(files_without_data_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
