#include "prompt/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"

#define SPACES " \t\r\n"

void words_add(struct words *words, const char *word) {
  words->items = xgrow(words->items, words->count, sizeof *words->items);
  words->items[words->count++] = xstrdup(word);
}

void words_clear(struct words *words) {
  for (size_t i = 0; i < words->count; i++)
    free(words->items[i]);
  free(words->items);
}

static const char *skip_spaces(const char *text) {
  return text + strspn(text, SPACES);
}

static bool is_space(char character) {
  return character && strchr(SPACES, character);
}

char *words_take_first(const char **line) {
  const char *start = skip_spaces(*line);
  size_t length = strcspn(start, SPACES);
  *line = skip_spaces(start + length);
  return xstrndup(start, length);
}

/* Past one character, or past a quotation. A quote that is never closed is a plain character. */
static const char *skip_item(const char *text) {
  if (*text != '"' && *text != '\'')
    return text + 1;
  for (const char *at = text + 1; *at; at++) {
    if (*at == *text)
      return at + 1;
    at += *at == '\\' && at[1];
  }
  return text + 1;
}

static bool is_option(const char *word) {
  return text_after(word, "--") && isalpha((unsigned char)word[2]);
}

static const char *end_of_word(const char *text) {
  while (*text && !is_space(*text))
    text = skip_item(text);
  return text;
}

static const char *end_of_expression(const char *text) {
  const char *end = text;
  while (*text && !is_option(text)) {
    end = end_of_word(text);
    text = skip_spaces(end);
  }
  return end;
}

static char *unquote(const char *start, const char *end) {
  if (end - start < 2 || skip_item(start) != end)
    return xstrndup(start, (size_t)(end - start));
  char *text = xalloc((size_t)(end - start), 1);
  char *next = text;
  for (const char *at = start + 1; at < end - 1; at++) {
    at += *at == '\\' && at[1] == *start;
    *next++ = *at;
  }
  return text;
}

/* As for getopt, the start of a name will do. */
static const struct option *find_option(const struct option *options, const char *name) {
  for (; options && options->name; options++)
    if (text_after(options->name, name))
      return options;
  return NULL;
}

static bool takes_expression(const struct option *option) {
  static const char *const names[] = {"where", "select", "group-by", "order-by", "ids"};
  for (size_t i = 0; i < COUNT(names); i++)
    if (strcmp(option->name, names[i]) == 0)
      return true;
  return false;
}

static bool take_option(const char **text, const struct option *options, struct words *words) {
  size_t length = strcspn(*text, SPACES "=");
  AUTO_FREE char *word = xstrndup(*text, length);
  const struct option *option = find_option(options, word + strlen("--"));
  bool attached = (*text)[length] == '=';
  *text += length + attached;
  if (attached || (option && option->has_arg)) {
    const char *start = skip_spaces(*text);
    if (!*start || is_option(start))
      return REFUSE("%s needs a value", word);
    *text = option && takes_expression(option) ? end_of_expression(start) : end_of_word(start);
    AUTO_FREE char *value = unquote(start, *text);
    text_join(&word, "=", value);
  }
  words_add(words, word);
  return true;
}

bool words_split(const char *text, const struct option *options, struct words *words,
                 char **operand) {
  for (text = skip_spaces(text); *text; text = skip_spaces(text)) {
    if (is_option(text)) {
      if (!take_option(&text, options, words))
        return false;
      continue;
    }
    const char *end = end_of_expression(text);
    AUTO_FREE char *part = unquote(text, end);
    text_join(operand, " ", part);
    text = end;
  }
  return true;
}
