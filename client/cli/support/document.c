#include "support/document.h"

#include <inttypes.h>
#include <string.h>

#include "proto/base/alloc.h"
#include "support/escape.h"
#include "support/failure.h"
#include "support/quantity.h"

/* Enough for nanoseconds, and few enough that 0.012 is not written 0.012000000000000000. */
enum { SECONDS_DIGITS = 15 };

static bool printed;

json_t *document_text(const char *text) {
  return text ? document_bytes(text, strlen(text)) : json_null();
}

json_t *document_bytes(const char *text, size_t length) {
  AUTO_FREE char *valid = text_escape(text, length, TEXT_UTF8);
  return must(json_string(valid));
}

json_t *document_count(uint64_t count) {
  return must(count > LARGEST_JSON_INTEGER ? json_sprintf("%" PRIu64, count)
                                           : json_integer((json_int_t)count));
}

json_t *document_counts(const uint64_t *counts, size_t length) {
  json_t *array = must(json_array());
  for (size_t i = 0; i < length; i++)
    json_array_append_new(array, document_count(counts[i]));
  return array;
}

json_t *document_time(time_t seconds) {
  struct tm parts;
  char text[sizeof "2000-01-01T00:00:00Z"];
  bool valid = gmtime_r(&seconds, &parts) && strftime(text, sizeof text, "%FT%TZ", &parts);
  return document_text(valid ? text : NULL);
}

json_t *document_texts(const char *const *texts, size_t length) {
  json_t *array = must(json_array());
  for (size_t i = 0; i < length; i++)
    json_array_append_new(array, document_text(texts[i]));
  return array;
}

json_t *document_seconds(uint64_t nanoseconds) {
  return must(json_real(seconds_from(nanoseconds)));
}

void document_open(const json_t *object) {
  printed = true;
  putchar('{');
  json_dumpf(object, stdout, JSON_EMBED | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(SECONDS_DIGITS));
}

void document_close(void) {
  puts("}");
}

void document_print(const json_t *object) {
  document_open(object);
  document_close();
}

void document_write(FILE *stream, const json_t *object) {
  json_dumpf(object, stream,
             JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(SECONDS_DIGITS));
  fputc('\n', stream);
}

void document_print_failure(void) {
  AUTO_JSON json_t *document = must(json_pack("{so}", "error", document_text(failure_message())));
  if (!printed && *failure_message())
    document_print(document);
}

void document_forget(void) {
  printed = false;
}

void document_write_text(FILE *stream, const char *text) {
  AUTO_JSON json_t *value = document_text(text);
  json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
}

void document_write_key(FILE *stream, const char *key) {
  document_write_text(stream, key);
  fputs(": ", stream);
}
