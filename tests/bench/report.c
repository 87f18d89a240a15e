#include "report.h"

#include <stdarg.h>
#include <stdio.h>

static const struct {
  const char *name;
  double scale;
} units[] = {
    [MICROSECONDS] = {"us", 1e6},
    [MILLISECONDS] = {"ms", 1e3},
    [GIGABYTES_PER_SECOND] = {"GB/s", 1e-9},
    [MEBIBYTES] = {"MiB", 1.0 / (1 << 20)},
    [PER_SECOND] = {"/s", 1},
    [THOUSANDS_PER_SECOND] = {"k/s", 1e-3},
    [NUMBER] = {"", 1},
};

static bool missed;

void report_heading(void) {
  printf("%-40s %14s %14s %8s  %s\n", "measure", "Heddle", "baseline", "ratio", "bar");
}

void report(struct result result) {
  double ratio = result.comparison == SPEEDUP_AT_LEAST ? result.baseline / result.heddle
                                                       : result.heddle / result.baseline;
  const char *unit = units[result.unit].name;
  double scale = units[result.unit].scale;
  printf("%-40s %9.2f %-4s %9.2f %-4s %7.3fx", result.measure, result.heddle * scale, unit,
         result.baseline * scale, unit, ratio);
  if (result.bar > 0) {
    bool at_most = result.comparison == RATIO_AT_MOST;
    bool passed = at_most ? ratio <= result.bar : ratio >= result.bar;
    printf("  %s %-5g %s", at_most ? "<=" : ">=", result.bar, passed ? "pass" : "MISS");
    missed |= !passed;
  }
  putchar('\n');
  fflush(stdout);
}

void report_note(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("  ", stdout);
  vprintf(format, arguments);
  putchar('\n');
  va_end(arguments);
  fflush(stdout);
}

bool report_has_misses(void) {
  return missed;
}
