/* Builds and prints JSON. With --json, a command prints exactly one document on stdout, even if it
 * fails. Verbs build that document with jansson whatever the format is, and tables for people are
 * drawn from it (table.h), so the formats cannot disagree. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Past this, a JSON reader that keeps numbers as doubles would change an integer. */
#define LARGEST_JSON_INTEGER (UINT64_C(1) << 53)

#define AUTO_JSON __attribute__((cleanup(json_decrefp)))

/* These never fail, whatever bytes or numbers they are given. NULL text becomes null. */
json_t *document_text(const char *text);
json_t *document_bytes(const char *text, size_t length);
json_t *document_count(uint64_t count);
json_t *document_counts(const uint64_t *counts, size_t length);
json_t *document_texts(const char *const *texts, size_t length);
json_t *document_time(time_t seconds);
json_t *document_seconds(uint64_t nanoseconds);

/* Prints an object on one line of stdout. */
void document_print(const json_t *object);

/* Writes it, indented, for a file that people may read too. */
void document_write(FILE *stream, const json_t *object);

/* document_print() in two halves. Members too large to build in memory can be written in
 * between. */
void document_open(const json_t *object);
void document_close(void);

/* Prints the current failure as {"error": ...}, unless the command has printed its document. */
void document_print_failure(void);

/* Starts afresh, for the next command at the prompt. */
void document_forget(void);

/* These write `"text"` and `"key": `, for such members. */
void document_write_text(FILE *stream, const char *text);
void document_write_key(FILE *stream, const char *key);
