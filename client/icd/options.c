#include "options.h"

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

/* Gives the end of the word in `out`. */
static char *read_word(const char **text, char *out) {
  const char *at = *text;
  while (isspace((unsigned char)*at))
    at++;
  for (char quote = 0; *at && (quote || !isspace((unsigned char)*at)); at++) {
    if (*at == '\\' && at[1] && strchr("\"'\\ ", at[1]))
      *out++ = *++at;
    else if (quote ? *at == quote : *at == '"')
      quote = (char)(quote ? 0 : *at);
    else
      *out++ = *at;
  }
  *out = '\0';
  *text = at;
  return out;
}

/* These change nothing that a program can see. */
static bool is_hint(const char *word) {
  return !*word || strcmp(word, "-g") == 0 || strncmp(word, "-cl-nv-", strlen("-cl-nv-")) == 0 ||
         strcmp(word, "-cl-uniform-work-group-size") == 0;
}

cl_int options_split(const char *text, struct strings *words) {
  char *word = malloc(text ? strlen(text) + 1 : 1);
  cl_int error = word ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
  while (!error && text && *text) {
    char *end = read_word(&text, word);
    if (end == word + 2 && word[0] == '-' && strchr("DUI", word[1]))
      read_word(&text, end);
    if (!is_hint(word))
      error = strings_add(words, word);
  }
  free(word);
  return error;
}
