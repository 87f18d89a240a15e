/* A verb is one of the commands of `heddle`, such as `run` or `jobs`. It is a table of its name,
 * help, options and operand counts, with a function to run. main() parses the command line against
 * that table, so the function gets an invocation whose options are all known and whose operands are
 * the right number. It returns true, or records a failure and returns false (support/failure.h).
 *
 * To add one, define it in a file under verbs/, declare it below, and list it in verb.c and
 * meson.build. verbs/cancel.c is a short example. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>

#include "support/table.h"

/* Ids for a verb's long options start here. A short option's id is its letter. */
enum { FIRST_VERB_OPTION = 512, FIRST_SHARED_OPTION = 1024 };

struct given_option {
  int id;
  const char *value;
};

/* The strings are those of argv. */
struct invocation {
  const struct verb *verb;
  const char *url;
  const char *token_file;
  const char *ca_file;
  enum output_format format;
  bool help;
  bool version;
  const char **operands;
  size_t operand_count;
  struct given_option *options; /* the verb's own, in order */
  size_t option_count;
};

struct inspection;

struct verb {
  const char *name;
  const char *summary;
  const char *usage;            /* what follows the name */
  const char *help;             /* may be NULL */
  const char *short_options;    /* as for getopt; may be NULL */
  const struct option *options; /* ends with zeros; may be NULL */
  /* Tables to add to `options`, with ids from FIRST_SHARED_OPTION; may be NULL. */
  const struct option *shared_options[2];
  size_t min_operands;
  size_t max_operands;
  bool prints_table;  /* so it takes --csv */
  bool takes_command; /* options end at the first operand */
  bool (*run)(const struct invocation *invocation);
  /* For a verb whose first operand is a job, and whose `run` is inspection_run(). The prompt has
   * these verbs too. */
  bool (*inspect)(struct inspection *inspection, const struct invocation *invocation);
};

extern const struct verb run_verb, wait_verb, cancel_verb, jobs_verb, devices_verb, buffers_verb,
    cache_verb, status_verb, shutdown_verb, group_size_verb;

extern const struct verb info_verb, exec_verb, check_verb;

extern const struct verb debug_verb, attach_verb, threads_verb, thread_verb, locals_verb,
    backtrace_verb, print_verb, set_verb, map_verb, groups_verb, kernel_verb, list_verb, break_verb,
    delete_verb, continue_verb, step_verb, next_verb, finish_verb, until_verb, pause_verb,
    freeze_verb, thaw_verb, flag_verb, unflag_verb;

extern const struct verb tune_verb, token_verb;

/* Ends with NULL. */
extern const struct verb *const all_verbs[];
