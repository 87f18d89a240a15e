#include "unit.h"

#include <ctype.h>
#include <stdio.h>

/* A binary is strings: this; its type, how many options and header strings it has; those; the
 * source.
 */
#define MAGIC "heddle-program-1"

cl_int strings_add(struct strings *strings, const char *string) {
  return argz_add(&strings->text, &strings->bytes, string) ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

static cl_int strings_add_all(struct strings *strings, const struct strings *more) {
  FOR_EACH_STRING (string, *more)
    TRY(strings_add(strings, string));
  return CL_SUCCESS;
}

void strings_free(struct strings *strings) {
  free(strings->text);
  *strings = (struct strings){0};
}

void unit_free(struct unit *unit) {
  free(unit->source);
  strings_free(&unit->options);
  strings_free(&unit->headers);
  *unit = (struct unit){0};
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

static void write_macros(FILE *text, const struct unit *part, bool define) {
  FOR_EACH_STRING (option, part->options) {
    const char *value = strchr(option, '=');
    if (option[1] == 'D' && define)
      fprintf(text, "#define %.*s %s\n", (int)strcspn(option + 2, "="), option + 2,
              value ? value + 1 : "1");
    else if (option[1] == 'D' || option[1] == 'U')
      fprintf(text, "#undef %.*s\n", (int)strcspn(option + 2, "=("), option + 2);
  }
}

static bool has_header(const struct unit *unit, const char *name) {
  bool is_name = false;
  FOR_EACH_STRING (string, unit->headers)
    if ((is_name = !is_name) && strcmp(string, name) == 0)
      return true;
  return false;
}

cl_int unit_append(struct unit *whole, const struct unit *part) {
  char *joined;
  size_t size;
  FILE *text = open_memstream(&joined, &size);
  REQUIRE(text, CL_OUT_OF_HOST_MEMORY);
  fputs(whole->source ? whole->source : "", text);
  write_macros(text, part, true);
  fprintf(text, "%s\n\n", part->source);
  write_macros(text, part, false);
  REQUIRE(fclose(text) == 0, CL_OUT_OF_HOST_MEMORY);
  free(whole->source);
  whole->source = joined;
  FOR_EACH_STRING (option, part->options)
    if (option[1] != 'D' && option[1] != 'U')
      TRY(strings_add(&whole->options, option));
  FOR_EACH_STRING (string, part->headers) {
    const char *name = string;
    string += strlen(name) + 1;
    if (has_header(whole, name))
      continue;
    TRY(strings_add(&whole->headers, name));
    TRY(strings_add(&whole->headers, string));
  }
  return CL_SUCCESS;
}

cl_int unit_pack(const struct unit *unit, struct strings *binary) {
  char counts[64];
  snprintf(counts, sizeof counts, "%u %zu %zu", unit->type,
           argz_count(unit->options.text, unit->options.bytes),
           argz_count(unit->headers.text, unit->headers.bytes));
  TRY(strings_add(binary, MAGIC));
  TRY(strings_add(binary, counts));
  TRY(strings_add_all(binary, &unit->options));
  TRY(strings_add_all(binary, &unit->headers));
  return strings_add(binary, unit->source);
}

cl_int unit_unpack(const unsigned char *binary, size_t bytes, struct unit *unit) {
  const char *text = (const char *)binary;
  REQUIRE(bytes > sizeof MAGIC && memcmp(text, MAGIC, sizeof MAGIC) == 0 && !text[bytes - 1],
          CL_INVALID_BINARY);
  const char *at = text + sizeof MAGIC;
  char *end;
  unsigned long type = strtoul(at, &end, 10);
  size_t options = strtoul(end, &end, 10);
  size_t headers = strtoul(end, &end, 10);
  REQUIRE(type && type <= CL_PROGRAM_BINARY_TYPE_EXECUTABLE && !(type & (type - 1)) &&
              options < bytes && headers < bytes && headers % 2 == 0 &&
              argz_count(text, bytes) == options + headers + 3,
          CL_INVALID_BINARY);
  unit->type = (cl_program_binary_type)type;
  for (size_t i = 0; i < options + headers; i++) {
    at += strlen(at) + 1;
    TRY(strings_add(i < options ? &unit->options : &unit->headers, at));
  }
  unit->source = strdup(at + strlen(at) + 1);
  return unit->source ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}
