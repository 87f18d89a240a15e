#include "support/escape.h"

#include <csv.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "proto/base/alloc.h"

enum { LAST_ASCII = 0x7f, LAST_CODE_POINT = 0x10ffff };

static locale_t utf8;

static void load_utf8(void) {
  utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

struct character {
  size_t bytes;
  int width; /* negative for a control character */
  bool valid;
};

/* These reorder the text around them, so a name could pose as another. */
static bool sets_direction(wchar_t code) {
  return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static struct character next_character(const char *text, size_t length) {
  unsigned char first = (unsigned char)*text;
  if (first <= LAST_ASCII)
    return (struct character){1, first < ' ' || first == LAST_ASCII ? -1 : 1, first != 0};

  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_utf8);
  locale_t previous = uselocale(utf8);
  mbstate_t state = {0};
  wchar_t code = 0;
  size_t bytes = mbrtowc(&code, text, length, &state);
  struct character character = {1, -1, false};
  if (bytes <= length && code <= LAST_CODE_POINT)
    character = (struct character){bytes, sets_direction(code) ? -1 : wcwidth(code), true};
  uselocale(previous);
  return character;
}

char *text_escape(const char *text, size_t length, enum text_use use) {
  char *escaped = xalloc(length + 1, strlen("\\xNN"));
  char *end = escaped;
  for (size_t at = 0; at < length;) {
    struct character character = next_character(text + at, length - at);
    bool lays_out = use == TEXT_BLOCK && (text[at] == '\n' || text[at] == '\t');
    bool stays = character.valid && (character.width >= 0 || lays_out || use == TEXT_UTF8);
    for (size_t stop = at + character.bytes; at < stop; at++) {
      if (stays)
        *end++ = text[at];
      else
        end += snprintf(end, sizeof "\\xNN", "\\x%02x", (unsigned char)text[at]);
    }
  }
  return escaped;
}

void text_write_block(FILE *stream, const char *text, size_t length) {
  AUTO_FREE char *escaped = text_escape(text, length, TEXT_BLOCK);
  fputs(escaped, stream);
}

void text_write_line(FILE *stream, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  AUTO_FREE char *text = xvformat(format, arguments);
  va_end(arguments);
  AUTO_FREE char *escaped = text_escape(text, strlen(text), TEXT_LINE);
  fprintf(stream, "%s\n", escaped);
}

void text_write_field(FILE *stream, const char *text, char separator) {
  AUTO_FREE char *escaped = text_escape(text, strlen(text), TEXT_LINE);
  char first = escaped[strspn(escaped, " ")];
  AUTO_FREE char *field = xformat("%s%s", first && strchr("=+-@", first) ? "'" : "", escaped);
  if (strchr(field, separator) || strpbrk(field, "\";"))
    csv_fwrite(stream, field, strlen(field));
  else
    fputs(field, stream);
}

size_t text_width(const char *text) {
  size_t width = 0;
  for (size_t at = 0, length = strlen(text); at < length;) {
    struct character character = next_character(text + at, length - at);
    width += character.width > 0 ? (size_t)character.width : 0;
    at += character.bytes;
  }
  return width;
}
