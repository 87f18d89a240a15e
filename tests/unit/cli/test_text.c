#include <string.h>

#include "fixtures.h"
#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/table.h"

static void escapes(const char *text, enum text_use use, const char *expected) {
  AUTO_FREE char *escaped = text_escape(text, strlen(text), use);
  assert_string_equal(escaped, expected);
}

static void control_characters_are_spelled_out(void **state) {
  (void)state;
  escapes("caf\u00e9 \u6e29", TEXT_LINE, "caf\u00e9 \u6e29");
  escapes("a\033[2J\r\n\t", TEXT_LINE, "a\\x1b[2J\\x0d\\x0a\\x09");
  escapes("a\033[2J\r\n\t", TEXT_BLOCK, "a\\x1b[2J\\x0d\n\t");
  escapes("\xc2\x9b", TEXT_BLOCK, "\\xc2\\x9b");
  escapes("\xff\xe2\x82", TEXT_UTF8, "\\xff\\xe2\\x82");
  escapes("\xed\xa0\x80\xf4\x90\x80\x80", TEXT_UTF8, "\\xed\\xa0\\x80\\xf4\\x90\\x80\\x80");
}

static void json_values_are_always_valid(void **state) {
  (void)state;
  AUTO_JSON json_t *values =
      json_pack("[ooo]", document_bytes("\xff\n\0", 3), document_count(LARGEST_JSON_INTEGER),
                document_count(LARGEST_JSON_INTEGER + 1));
  AUTO_FREE char *text = json_dumps(values, JSON_COMPACT);
  assert_string_equal(text, "[\"\\\\xff\\n\\\\x00\",9007199254740992,\"9007199254740993\"]");
}

static void tables_keep_text_as_text(void **state) {
  (void)state;
  static const struct table_column columns[] = {
      {"name", "NAME", COLUMN_PLAIN}, {"bytes", "SIZE", COLUMN_BYTES}, {0}};
  AUTO_JSON json_t *rows = json_pack("[{ss si} {ss si}]", "name", "=A1,\"", "bytes", 1536, "name",
                                     "\u6e29\n", "bytes", 1);
  char text[256] = {0};
  FILE *stream = fmemopen(text, sizeof text, "w");
  table_write_text(stream, columns, rows);
  table_write_csv(stream, columns, rows);
  fclose(stream);
  assert_string_equal(text, "NAME    SIZE\n"
                            "=A1,\"   1.5 KiB\n"
                            "\u6e29\\x0a  1 B\n"
                            "name,bytes\n"
                            "\"'=A1,\"\"\",1536\n"
                            "\u6e29\\x0a,1\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(control_characters_are_spelled_out),
      cmocka_unit_test(json_values_are_always_valid),
      cmocka_unit_test(tables_keep_text_as_text),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
