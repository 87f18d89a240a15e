/* Text from users, files and the daemon stays text wherever it is shown. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum text_use {
  TEXT_LINE,  /* for a terminal: control characters become \xNN */
  TEXT_BLOCK, /* the same, but newlines and tabs stay */
  TEXT_UTF8   /* for an encoder that escapes control characters itself */
};

/* A copy, to be freed, in which bytes that are not UTF-8 are spelled \xNN. */
char *text_escape(const char *text, size_t length, enum text_use use);

/* Writes a TEXT_BLOCK. */
void text_write_block(FILE *stream, const char *text, size_t length);

/* Writes one cell, quoted if need be, that a spreadsheet will not take for a formula. */
void text_write_cell(FILE *stream, const char *text, char separator);

/* The terminal columns that escaped text takes. */
size_t text_width(const char *text);

/* What follows `prefix` in `text`, or NULL if it starts otherwise. */
const char *text_after(const char *text, const char *prefix);
