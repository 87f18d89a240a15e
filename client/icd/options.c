#include "options.h"

#include "proto/messages/rules.h"

#include <ctype.h>

cl_int strings_add(struct strings *strings, const char *string) {
  return argz_add(&strings->text, &strings->bytes, string) ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

void strings_free(struct strings *strings) {
  free(strings->text);
  *strings = (struct strings){0};
}

const char **strings_list(const struct strings *strings, size_t *count) {
  *count = argz_count(strings->text, strings->bytes);
  char **list = calloc(*count + 1, sizeof *list);
  if (list)
    argz_extract(strings->text, strings->bytes, list);
  return (const char **)list;
}

/* A single quote that is not around a whole word or path belongs to a character constant. */
static bool opens_quotes(const char *word, const char *at) {
  return *at == '"' ||
         (*at == '\'' && (at == word || (at == word + 2 && strncmp(word, "-I", 2) == 0)));
}

/* Gives the end of the word in `out`. */
static char *read_word(const char **text, char *out) {
  const char *word = *text + strspn(*text, " \t\n\v\f\r");
  const char *at = word;
  for (char quote = 0; *at && (quote || !isspace((unsigned char)*at)); at++) {
    if (*at == '\\' && at[1] && strchr("\"'\\ ", at[1]))
      *out++ = *++at;
    else if (quote ? *at == quote : opens_quotes(word, at))
      quote = (char)(quote ? 0 : *at);
    else
      *out++ = *at;
  }
  *out = '\0';
  *text = at;
  return out;
}

cl_int options_split(const char *text, struct strings *words) {
  char *word = malloc(text ? strlen(text) + 2 : 1);
  cl_int error = word ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
  while (!error && text && *text) {
    char *end = read_word(&text, word);
    const char *joint = option_joint(word);
    if (joint)
      read_word(&text, stpcpy(end, joint));
    bool is_empty_directory = strcmp(word, "-I") == 0 && text[-1] == '"';
    if (*word && !is_empty_directory)
      error = strings_add(words, word);
  }
  free(word);
  return error;
}
