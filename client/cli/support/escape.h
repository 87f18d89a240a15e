/* Makes text safe to show. Names and messages come from users, files and the daemon, and may hold
 * control characters or bytes that are not UTF-8. Written as they are, those could drive the
 * terminal, break a JSON document or start a spreadsheet's formula. All such text goes through
 * here. */
#pragma once

#include <stddef.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum text_use {
  TEXT_LINE,  /* for a terminal: control characters become \xNN */
  TEXT_BLOCK, /* the same, but newlines and tabs stay */
  TEXT_UTF8   /* for an encoder that escapes control characters itself */
};

/* A copy, to be freed, in which bytes that are not UTF-8 are spelled \xNN. */
char *text_escape(const char *text, size_t length, enum text_use use);

/* Writes a TEXT_BLOCK. */
void text_write_block(FILE *stream, const char *text, size_t length);

/* As fprintf(), for one line: the text is a TEXT_LINE, and a newline follows it. */
void text_write_line(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Writes one field, quoted if need be, that a spreadsheet will not take for a formula. */
void text_write_field(FILE *stream, const char *text, char separator);

/* The terminal columns that escaped text takes. */
size_t text_width(const char *text);
