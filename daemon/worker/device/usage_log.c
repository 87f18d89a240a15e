/* A kernel's part of the log reads:
 *
 *     ptxas info    : Compiling entry function 'scan' for 'sm_90'
 *     ptxas info    : Function properties for scan
 *     ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
 *     ptxas info    : Used 12 registers, used 1 barriers, 1024 bytes smem
 *
 * Functions that were not inlined have properties too, before or after it. */
#include "daemon/worker/device/usage_log.h"

#include "proto/base/alloc.h"
#include "proto/base/array.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define FRAME " bytes stack frame"

struct reader {
  Hd__Kernel *kernel; /* the one being compiled */
  Hd__Usage usage;
  bool frame_is_next; /* the last properties announced are the kernel's own */
  bool has_frame;
};

static const char *after(const char *line, const char *words) {
  const char *at = strstr(line, words);
  return at ? at + strlen(words) : NULL;
}

/* Leaves `*number` alone unless the line has one just before `unit`. */
static bool number_before(const char *line, const char *unit, uint64_t *number) {
  const char *end = strstr(line, unit);
  const char *start = end;
  while (start && start > line && isdigit((unsigned char)start[-1]))
    start--;
  if (start != end)
    *number = strtoull(start, NULL, 10);
  return start != end;
}

static bool names(const char *text, const Hd__Kernel *kernel) {
  size_t length = strcspn(text, "' ");
  return strlen(kernel->name) == length && memcmp(text, kernel->name, length) == 0;
}

static void read_line(struct reader *reader, const char *line, const Hd__Reflection *reflection,
                      struct arena *arena) {
  Hd__Usage *usage = &reader->usage;
  const char *entry = after(line, "Compiling entry function '");
  const char *function = after(line, "Function properties for ");
  if (entry) {
    *reader = (struct reader){.usage = HD__USAGE__INIT};
    for (size_t i = 0; i < reflection->n_kernels; i++)
      if (names(entry, reflection->kernels[i]))
        reader->kernel = reflection->kernels[i];
  } else if (function) {
    reader->frame_is_next = reader->kernel && names(function, reader->kernel);
  } else if (reader->frame_is_next && number_before(line, FRAME, &usage->stack_bytes)) {
    reader->has_frame = number_before(line, " bytes spill stores", &usage->spill_store_bytes) &&
                        number_before(line, " bytes spill loads", &usage->spill_load_bytes);
  } else if (reader->has_frame && strstr(line, ": Used ") &&
             number_before(line, " registers", &usage->registers)) {
    /* Each is left out when it has nothing to add. */
    number_before(line, " bytes smem", &usage->local_memory_bytes);
    number_before(line, " bytes cumulative stack size", &usage->stack_bytes);
    reader->kernel->usage = must(arena_copy(arena, usage, sizeof *usage));
    *reader = (struct reader){0};
  }
}

bool usage_log_read(const char *log, Hd__Reflection *reflection, struct arena *arena) {
  struct reader reader = {0};
  AUTO_FREE char *lines = xstrdup(log);
  char *rest;
  for (char *line = strtok_r(lines, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
    read_line(&reader, line, reflection, arena);
  for (size_t i = 0; i < reflection->n_kernels; i++)
    if (!reflection->kernels[i]->usage)
      return false;
  return true;
}

static bool is_for_users(const char *line, size_t length) {
  /* The last is said of every kernel, whatever its source. */
  static const char *const marks[] = {"ptxas info ", FRAME, "is a kernel, so overriding noinline"};
  for (size_t i = 0; i < COUNT(marks); i++)
    if (memmem(line, length, marks[i], strlen(marks[i])))
      return false;
  return true;
}

void usage_log_strip(char *log) {
  char *kept = log;
  for (const char *line = log; *line;) {
    size_t length = strcspn(line, "\n");
    length += line[length] == '\n';
    if (is_for_users(line, length))
      kept = (char *)memmove(kept, line, length) + length;
    line += length;
  }
  *kept = '\0';
  if (!log[strspn(log, " \n")])
    *log = '\0';
}
