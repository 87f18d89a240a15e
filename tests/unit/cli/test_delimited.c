#include <string.h>

#include "data/delimited.h"
#include "fixtures.h"
#include "proto/base/alloc.h"
#include "support/failure.h"

static bool read_text(struct loaded *loaded, const char *table, const char *text) {
  struct table_options options = {.argument = "x"};
  assert_true(!table || table_options_parse(table, &options));
  return delimited_read("test", text, strlen(text), &options, &loaded->element, &loaded->sink);
}

static void reads_with(const char *table, const heddle_type *type, const char *text,
                       const char *json) {
  AUTO(loaded_clear) struct loaded loaded;
  loaded_init(&loaded, type);
  if (!read_text(&loaded, table, text))
    fail_msg("%s\nwas refused: %s", text, failure_message());
  assert_loaded(&loaded, json);
}

static void reads(const heddle_type *type, const char *text, const char *json) {
  reads_with(NULL, type, text, json);
}

static void refuses_with(const char *table, const heddle_type *type, const char *text,
                         const char *words) {
  AUTO(loaded_clear) struct loaded loaded;
  loaded_init(&loaded, type);
  assert_refused(read_text(&loaded, table, text), words);
}

static void refuses(const heddle_type *type, const char *text, const char *words) {
  refuses_with(NULL, type, text, words);
}

/* The file is refused with a hint of `word`, and with that word it is read as `json`. */
static void needs(const char *word, const heddle_type *type, const char *text, const char *json) {
  AUTO_FREE char *hint = xformat("add --table x=%s", word);
  refuses(type, text, hint);
  reads_with(word, type, text, json);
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
  for (size_t i = 0; i < COUNT(files); i++)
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
  refuses(&float_type, "x\nabout 5\n3\n", "line 2 mixes words and numbers");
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

static void a_comma_may_be_a_decimal_mark(void **state) {
  (void)state;
  needs("decimal-comma", &float_type, "12,05\r\n13,25\r\n", "[12.05, 13.25]");
  needs("decimal-comma", &float_type, "13\n12,5\n", "[13, 12.5]");
  needs("decimal-comma", &float_type, "1,5E-1\n2,5E+1\n", "[0.15, 25]");
  needs("decimal-comma", &float_type, "1.234,5\n2,25\n", "[1234.5, 2.25]");
  needs("decimal-comma", &float_type, "1,5 2,5\n3,5 4,5\n", "[[1.5, 2.5], [3.5, 4.5]]");
  needs("decimal-comma", &float_type, "1.234;2\n", "[1234, 2]");
  needs("decimal-comma", &float_type, "1\u00a0234,5;2\n", "[1234.5, 2]");
  needs("decimal-comma", &int_type, "12,00\n13,00\n", "[12, 13]");
  needs("decimal-point", &float_type, "12,5\n13,25\n", "[[12, 5], [13, 25]]");
  needs("decimal-point", &float_type, "\"1,234.5\",2\n", "[1234.5, 2]");
  refuses_with("decimal-comma", &float_type, "1.5;2\n", "does not have the decimal mark");

  reads(&int_type, "12,5\n13,25\n", "[[12, 5], [13, 25]]");
  reads(&float2_type, "12,5\n13,25\n", "[[12, 5], [13, 25]]");
  static const char *const columns[] = {"a,b\n12,5\n13,2\n", "# a,b\n12,5\n13,2\n",
                                        "12, 5\n13, 2\n"};
  for (size_t i = 0; i < COUNT(columns); i++)
    reads(&float_type, columns[i], "[[12, 5], [13, 2]]");
}

static void numbered_columns_may_be_a_heading(void **state) {
  (void)state;
  needs("heading", &float_type, "0,1,2\n0.5,1.5,2.5\n", "[0.5, 1.5, 2.5]");
  needs("heading", &float_type, "0 1 2\n0.5 1.5 2.5\n", "[0.5, 1.5, 2.5]");
  needs("heading", &int_type, "0,1,2\n0,1,2\n3,4,5\n", "[[0, 1, 2], [3, 4, 5]]");
  needs("heading", &float_type, "0\n0.5\n1.0\n", "[0.5, 1]");
  needs("heading", &float_type, "x,2024\n1.5,2\n", "[1.5, 2]");
  needs("no-heading", &int_type, "0,1,2\n7,8,9\n", "[[0, 1, 2], [7, 8, 9]]");
  reads(&int_type, "0,1,2\n3,4,5\n", "[[0, 1, 2], [3, 4, 5]]");
  reads(&float_type, "0\n0.5\n1\n", "[0, 0.5, 1]");
  refuses_with("heading", &float_type, "a,b\noops,1\n3,4\n", "line 2 mixes words and numbers");
}

static void row_names_are_dropped_only_on_request(void **state) {
  (void)state;
  static const char *const files[] = {
      ",a,b\n0,1.5,2\n1,3,4\n", /* pandas */
      ",0,1\n0,1.5,2\n1,3,4\n",
      "0,1.5,2\n1,3,4\n",
      "0 1.5 2\n1 3 4\n",
      " a b\n0 1.5 2\n1 3 4\n",
      "\"\",\"a\",\"b\"\n\"1\",1.5,2\n\"2\",3,4\n", /* R's write.csv, write.csv2 and write.table */
      "\"\";\"a\";\"b\"\n\"Mazda RX4\";1,5;2\n\"Valiant\";3;4\n",
      "\"a\" \"b\"\n\"3\" 1.5 2\n\"7\" 3 4\n",
      "\"1\" 1.5 2\n\"2\" 3 4\n",
  };
  for (size_t i = 0; i < COUNT(files); i++)
    needs("index", &float_type, files[i], "[[1.5, 2], [3, 4]]");
  needs("index", &float2_type, "\"y\" \"x\"\n\"1\" 2 1.5\n", "[[1.5, 2]]");
  needs("no-index", &float_type, "0,1.5\n1,2.5\n", "[[0, 1.5], [1, 2.5]]");
  reads(&float2_type, ",y,x\n0,2,1.5\n", "[[1.5, 2]]");
  reads(&float_type, "t,v\n0,1.5\n1,2.5\n", "[[0, 1.5], [1, 2.5]]");
}

static void a_comment_may_be_the_heading(void **state) {
  (void)state;
  static const char *const files[] = {
      "# mass,at[0],at[1],id\n4,2,3,1\n# end\n", "# mass at[0] at[1] id\n# kg m m -\n4,2,3,1\n",
      "#mass,at[0],at[1],id\n4,2,3,1\n", "# columns: mass, at[0], at[1], id\n4 2 3 1\n",
      "# from run 7\n1,2,3,4\n"};
  const char *one = "[{\"id\": 1, \"at\": [2, 3], \"mass\": 4}]";
  for (size_t i = 0; i < COUNT(files); i++)
    reads(&particle_type, files[i], one);
  needs("no-heading", &particle_type, "# id,x,y,weight\n1,2,3,4\n", one);
}

static void missing_values_shift_nothing(void **state) {
  (void)state;
  needs("empty-as-nan", &float_type, "a,b\n1.5,\n,2\n", "[[1.5, \"NaN\"], [\"NaN\", 2]]");
  needs("empty-as-nan", &float_type, "a,b\n,\n1.5,2\n", "[[\"NaN\", \"NaN\"], [1.5, 2]]");
  needs("empty-as-nan", &float_type, "\"a\" \"b\"\nNA 2\n", "[\"NaN\", 2]");
  needs("empty-as-nan", &float_type, "x\n\"\"\n1.5\n\"\"\n", "[\"NaN\", 1.5, \"NaN\"]");
  needs("empty-as-nan", &float_type, "1.5\n\n2\n\n", "[1.5, \"NaN\", 2]");
  needs("skip-empty", &float_type, "1.5\n\n2\n", "[1.5, 2]");
  needs("skip-empty", &float_type, "1.5;2\n;\n3;4\n", "[[1.5, 2], [3, 4]]");
  refuses_with("empty-as-nan", &int_type, "1\nNA\n", "line 2, column 1");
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
                                4, &(struct table_options){0}, &loaded.element, &loaded.sink),
                 "UTF-16");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_dialect_reads_like_the_clean_file),
      cmocka_unit_test(shapes_count_elements),
      cmocka_unit_test(headings_name_members),
      cmocka_unit_test(no_data_row_is_dropped),
      cmocka_unit_test(ambiguous_files_are_refused),
      cmocka_unit_test(a_comma_may_be_a_decimal_mark),
      cmocka_unit_test(numbered_columns_may_be_a_heading),
      cmocka_unit_test(row_names_are_dropped_only_on_request),
      cmocka_unit_test(a_comment_may_be_the_heading),
      cmocka_unit_test(missing_values_shift_nothing),
      cmocka_unit_test(files_without_data_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
