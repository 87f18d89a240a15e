/* Splits a line from the prompt as a shell would have, had its expressions been quoted. An
 * expression runs up to the next option. Quotes around the whole of one are removed, and any others
 * are its own. For example:
 *
 *   --where state == "active" --limit 5    gives    --where=state == "active"    and    --limit=5
 */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>

struct words {
  char **items;
  size_t count;
};

void words_add(struct words *words, const char *word);
void words_clear(struct words *words);

/* The first word of `*line`, to be freed. It moves `*line` to the next one. */
char *words_take_first(const char **line);

/* Adds each option in `text` as one word, and gives the rest as `*operand`, to be freed, or NULL.
 * `options` ends with zeros, and may be NULL. */
bool words_split(const char *text, const struct option *options, struct words *words,
                 char **operand);
