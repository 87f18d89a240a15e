/* The `heddle` command. main() parses the command line (command_line.h), runs one verb (verb.h),
 * and reports its failure, if any (support/failure.h). The command reaches the daemon only through
 * libheddle's public calls. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "command_line.h"
#include "job/interrupt.h"
#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/failure.h"
#include "support/overwrite_guard.h"
#include "support/writer.h"

static void print_common_options(bool prints_table) {
  puts("\nCommon options:\n"
       "  --connect URL  the daemon (default: $HEDDLE_URL, the system service, or your own)\n"
       "  --token-file FILE, --ca-file FILE\n"
       "                 your token for a tls+tcp:// daemon, and who may vouch for it\n"
       "  --json         print one JSON document");
  if (prints_table)
    puts("  --csv          print a table as CSV");
  puts("  -h, --help     show help\n"
       "  --version      show the version");
}

static void print_overview(void) {
  puts("usage: heddle COMMAND [OPTION]...\n\n"
       "Runs OpenCL kernels through the Heddle daemon, which starts on demand.\n\nCommands:");
  for (const struct verb *const *verb = all_verbs; *verb; verb++) {
    if (*verb == &debug_verb)
      puts("\nInspecting a job:");
    printf("  %-10s %s\n", (*verb)->name, (*verb)->summary);
  }
  print_common_options(true);
  puts("\nExit status: 0 success, 1 the build or job failed or a check found something,\n"
       "2 bad usage or input, 3 no daemon.\n"
       "'heddle COMMAND --help' describes a command.");
}

static void print_help(const struct verb *verb) {
  printf("usage: heddle %s %s\n\n%s.\n", verb->name, verb->usage, verb->summary);
  if (verb->help)
    printf("\n%s", verb->help);
  print_common_options(verb->prints_table);
}

static void print_version(enum output_format format) {
  AUTO_JSON json_t *document = must(json_pack("{ss}", "version", HEDDLE_VERSION));
  if (format == OUTPUT_JSON)
    document_print(document);
  else
    puts("heddle " HEDDLE_VERSION);
}

static bool guard_credentials(const struct invocation *invocation) {
  return guard_input(invocation->token_file, "the token file") &&
         guard_input(getenv("HEDDLE_TOKEN_FILE"), "the token file") &&
         guard_input(invocation->ca_file, "the CA file") &&
         guard_input(getenv("HEDDLE_CA_FILE"), "the CA file");
}

static bool dispatch(const struct invocation *invocation) {
  if (invocation->version)
    print_version(invocation->format);
  else if (!invocation->verb)
    print_overview();
  else if (invocation->help)
    print_help(invocation->verb);
  else
    return guard_credentials(invocation) && invocation->verb->run(invocation);
  return true;
}

/* Any thread may run out of memory, so this must not run exit handlers. */
static void exit_without_memory(void) {
  fputs("error: out of memory\n", stderr);
  _exit(STATUS_FAILED);
}

int main(int argc, char **argv) {
  out_of_memory_set_handler(exit_without_memory);
  /* Past the file size limit, a write should fail and be cleaned up like one to a full disk. */
  signal(SIGXFSZ, SIG_IGN);
  stdout_init();
  AUTO(invocation_clear) struct invocation invocation = {0};
  enum exit_status status = STATUS_OK;
  if (!command_line_parse(argc, argv, all_verbs, &invocation) || !dispatch(&invocation)) {
    status = failure_status();
    if (invocation.format == OUTPUT_JSON)
      document_print_failure();
    fflush(stdout);
    failure_report();
  }
  if (!stdout_finish()) {
    failure_report();
    status = status ? status : failure_status();
  }
  failure_clear();
  interrupt_die_if_taken();
  return (int)status;
}
