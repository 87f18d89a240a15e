#include "daemon/loop/log.h"

#include "daemon/base/alloc.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void log_line(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *line = xvformat(format, arguments);
  va_end(arguments);
  for (char *at = line; *at; at++)
    if (iscntrl((unsigned char)*at))
      *at = ' ';
  fprintf(stderr, "heddled: %s\n", line);
  free(line);
}

void log_exit(void) {
  _exit(EXIT_FAILURE);
}
