#include "daemon/compiler/frontend/probe.h"

#include "probe.cl.h"
#include "proto/base/text.h"

#include <stdlib.h>

char *probe_source(struct arena *arena, const struct tested_macros *tested) {
  struct bytes text = {0};
  for (size_t i = 0; i < tested->count; i++) {
    const char *name = tested->names[i];
    text_format(&text,
                "#ifdef %s\n#define HEDDLE_LINE_%zu HEDDLE_LINE(\"%s\", (%s))\n"
                "#else\n#define HEDDLE_LINE_%zu\n#endif\n",
                name, i, name, name, i);
  }
  text_add(&text, "#define HEDDLE_ANSWER");
  for (size_t i = 0; i < tested->count; i++)
    text_format(&text, " HEDDLE_LINE_%zu", i);
  text_format(&text, " \".\" HEDDLE_END\n%s", probe_cl);
  return text_finish(&text, arena);
}

/* If the next line is "NAME(expansion)", passes over it and returns the expansion. */
static char *take_expansion(struct arena *arena, const char **output, const char *name) {
  if (!starts_with(*output, name) || (*output)[strlen(name)] != '(')
    return NULL;
  const char *start = *output + strlen(name) + 1;
  const char *end = strchr(start, '\n');
  if (!end || end[-1] != ')')
    return NULL;
  *output = end + 1;
  return text_slice(arena, start, (size_t)(end - 1 - start));
}

static bool has_names(struct arena *arena, const char *expansion) {
  struct table names = {0};
  scan_text(arena, expansion, &names);
  bool found = names.entries != NULL;
  table_free(&names);
  return found;
}

/* A name left in an expansion belongs to the driver, as in PoCL's `#define sin _cl_sin`. Such a
 * macro keeps clang's meaning, and is only made to count as defined. */
static void write_agreement(struct arena *arena, struct bytes *text, const char *name,
                            const char *expansion) {
  if (!expansion)
    text_format(text, "#undef %s\n", name);
  else if (has_names(arena, expansion))
    text_format(text, "#ifndef %s\n#define %s %s\n#endif\n", name, name, name);
  else
    text_format(text, "#undef %s\n#define %s %s\n", name, name, expansion);
}

bool probe_agree(struct arena *arena, const struct tested_macros *tested, const char *output,
                 struct agreement *agreement) {
  struct bytes text = {0};
  unsigned language = 0;
  for (size_t i = 0; i < tested->count; i++) {
    const char *name = tested->names[i];
    const char *expansion = take_expansion(arena, &output, name);
    write_agreement(arena, &text, name, expansion);
    if (expansion && equal(name, "__OPENCL_C_VERSION__"))
      language = (unsigned)strtoul(expansion, NULL, 10);
  }
  const char *directives = text_finish(&text, arena);
  if (!equal(output, ".\n"))
    return false;
  *agreement = (struct agreement){.directives = directives, .language = language};
  return true;
}
