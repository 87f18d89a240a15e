/* Parses the options that `check` and `exec --check` share, into the library's check options and
 * into what the command does with the findings: a report file and an exit status. */
#pragma once

#include "check/suppressions.h"
#include "support/output_file.h"
#include "verb.h"

extern const struct option check_options[];

/* --read-only and --write-only, which only `check` has, and reads itself. */
extern const struct option mode_options[];
enum { OPTION_READ_ONLY = FIRST_SHARED_OPTION, OPTION_WRITE_ONLY };

#define CHECK_OPTIONS_HELP                                                                         \
  "  --checks LIST       out-of-bounds, misaligned, access-mode, divide-by-zero, race,\n"          \
  "                      barrier-divergence, uninitialized, nan; also all, default (all but\n"     \
  "                      nan), and same-value for races between writes of one value\n"             \
  "  --assume-lockstep   accept the races that only a warp's lockstep orders\n"                    \
  "  --break-on LIST     stop at a finding of these kinds, for 'heddle attach'\n"                  \
  "  --report FILE       write the findings as JSON\n"                                             \
  "  --suppress FILE     hide the findings that its lines match: KIND [KERNEL [FILE[:LINE]]]\n"    \
  "  --error-exitcode N  the exit status if something is found (default: 1)\n"

struct check_settings {
  bool given; /* any of the options */
  heddle_check_options options;
  struct suppressions suppressions;
  struct output_file report; /* without --report, its path is NULL */
  int error_status;
};

/* Passes over the verb's own options. Clear `*settings` even if this fails. */
bool check_settings_parse(const struct invocation *invocation, struct check_settings *settings);
void check_settings_clear(struct check_settings *settings);
