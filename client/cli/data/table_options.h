/* The words of --table, with which the user settles what a text file leaves open: whether it has a
 * heading or an index, which decimal mark it uses, and what its gaps mean. */
#pragma once

#include <stdbool.h>

enum table_answer { ANSWER_OPEN, ANSWER_YES, ANSWER_NO };

/* All zeros leaves everything to the file. */
struct table_options {
  const char *argument;            /* whose file it is, for hints; may be NULL */
  enum table_answer heading;       /* the first row is a heading, whatever it holds */
  enum table_answer index;         /* the first column holds row names, and is dropped */
  enum table_answer decimal_comma; /* else a point; the other mark may separate thousands */
  enum table_answer gaps_are_nan;  /* empty fields and NA; else empty rows are skipped */
};

/* Adds a list such as "heading,index" to `*options`. */
bool table_options_parse(const char *words, struct table_options *options);

/* Adds a line to the current failure that says how to give `word`, and is false. */
bool table_options_hint(const struct table_options *options, const char *condition,
                        const char *word);
