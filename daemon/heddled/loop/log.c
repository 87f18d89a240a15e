#include "daemon/heddled/loop/log.h"

#include "proto/base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef HAVE_SYSTEMD
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <sys/stat.h>
#include <systemd/sd-journal.h>

/* The variable is inherited by processes whose standard error has since been redirected. */
static bool stderr_is_journal(void) {
  const char *stream = getenv("JOURNAL_STREAM");
  struct stat status;
  if (!stream || fstat(STDERR_FILENO, &status) < 0)
    return false;
  AUTO_FREE char *own = xformat("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
  return strcmp(stream, own) == 0;
}

static bool send_to_journal(int priority, const struct log_subject *subject, const char *line) {
  if (!stderr_is_journal())
    return false;
  char *fields[6] = {xformat("MESSAGE=%s", line), xformat("PRIORITY=%d", priority),
                     xstrdup("SYSLOG_IDENTIFIER=heddled")};
  int count = 3;
  if (subject) {
    fields[count++] = xformat("HEDDLE_UID=%u", subject->user);
    fields[count++] = xformat("HEDDLE_DEVICE=%u", subject->device);
    fields[count++] = xformat("HEDDLE_WORKER=%d", subject->worker);
  }
  struct iovec parts[COUNT(fields)];
  for (int i = 0; i < count; i++)
    parts[i] = (struct iovec){fields[i], strlen(fields[i])};
  bool sent = sd_journal_sendv(parts, count) >= 0;
  for (int i = 0; i < count; i++)
    free(fields[i]);
  return sent;
}
#else
static bool send_to_journal(int priority, const struct log_subject *subject, const char *line) {
  (void)priority, (void)subject, (void)line;
  return false;
}
#endif

/* Returns the length of the UTF-8 sequence at `text`, or 0 if there is none. */
static size_t decode(const unsigned char *text, uint32_t *point) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  *point = *text;
  if (*text < 0x80)
    return 1;
  if (*text < 0xc0 || *text >= 0xf8)
    return 0;
  size_t length = 2U + (*text >= 0xe0) + (*text >= 0xf0);
  *point &= 0x7fU >> length;
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80)
      return 0;
    *point = *point << 6 | (text[i] & 0x3fU);
  }
  bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
  return *point < least[length] || *point > 0x10ffff || surrogate ? 0 : length;
}

void log_make_printable(char *text) {
  while (*text) {
    uint32_t point;
    size_t length = decode((const unsigned char *)text, &point);
    if (!length)
      *text++ = '?';
    else if (point < ' ' || (point >= 0x7f && point < 0xa0))
      memset(text, ' ', length);
    text += length;
  }
}

void log_entry(int priority, const struct log_subject *subject, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  AUTO_FREE char *line = xvformat(format, arguments);
  va_end(arguments);
  log_make_printable(line);
  if (!send_to_journal(priority, subject, line))
    fprintf(stderr, "heddled: %s\n", line);
}

void log_exit(void) {
  _exit(EXIT_FAILURE);
}
