#include "daemon/worker/expr/diagnostic.h"

#include "proto/base/alloc.h"
#include "proto/base/edit_distance.h"
#include "proto/base/text.h"

#include <ctype.h>
#include <sys/param.h>

enum { MARGIN = 60, MAX_NAMES_LISTED = 60 };

static bool continues_character(char byte) {
  return (byte & 0xc0) == 0x80;
}

/* Two lines: the text near the span, and the caret. */
static void add_excerpt(struct bytes *message, struct span span) {
  const char *text = span.text;
  size_t from = span.start > MARGIN ? span.start - MARGIN : 0;
  size_t to = MIN(strlen(text), span.start + MARGIN);
  while (from && continues_character(text[from]))
    from--;
  while (continues_character(text[to]))
    to++;

  text_add(message, from ? "\n  ..." : "\n  ");
  for (size_t i = from; i < to; i++)
    text_append(message, iscntrl((unsigned char)text[i]) ? " " : &text[i], 1);
  text_format(message, "%s\n  %s", text[to] ? "..." : "", from ? "   " : "");
  for (size_t i = from; i < span.start; i++)
    text_add(message, continues_character(text[i]) ? "" : " ");
  text_add(message, "^");
  for (size_t i = span.start + 1; i < MIN(span.end, to); i++)
    text_add(message, continues_character(text[i]) ? "" : "~");
}

static void add_names(struct bytes *message, const struct context *context) {
  const Hd__Variable **visible = symbols_visible(context->symbols, context->place, context->arena);
  size_t count = 0;
  while (visible[count])
    count++;
  size_t first = count > MAX_NAMES_LISTED ? count - MAX_NAMES_LISTED : 0;
  text_format(message, "\nnames in scope: %s", first ? "..., " : "");
  for (size_t i = first; i < count; i++)
    text_format(message, "%s%s", i > first ? ", " : "", visible[i]->name);
  text_add(message, count ? "" : "none");
}

enum readiness diagnose(struct context *context, struct span span, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  AUTO_FREE char *cause = xvformat(format, arguments);
  va_end(arguments);

  struct bytes message = {0};
  for (const char *at = cause; *at; at++)
    text_append(&message, iscntrl((unsigned char)*at) ? " " : at, 1);
  add_excerpt(&message, span);
  add_names(&message, context);
  return problem_set(context->problem, HD__STATUS__INVALID, "%s",
                     text_finish(&message, context->arena));
}

void guess_consider(struct guess *guess, const char *name) {
  size_t typed = strlen(guess->typed), length = strlen(name);
  size_t distance = edit_distance(guess->typed, name);
  if (distance <= MAX(typed, length) / 3 && (!guess->best || distance < guess->distance))
    *guess = (struct guess){guess->typed, name, distance};
}

const char *guess_advice(const struct guess *guess, struct arena *arena) {
  return guess->best ? must(arena_format(arena, "; did you mean '%s'?", guess->best)) : "";
}
