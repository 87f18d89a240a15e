/* The verb shutdown, which ends the user's own daemon. */
#include "command_line.h"
#include "proto/base/alloc.h"
#include "session.h"
#include "support/document.h"
#include "support/failure.h"

enum { OPTION_FORCE = FIRST_VERB_OPTION };

static bool run(const struct invocation *invocation) {
  AUTO(session_close) struct session session = {0};
  if (!session_open_if_running(&session, invocation))
    return false;
  bool running = session.connection != NULL;
  bool force = invocation_has(invocation, OPTION_FORCE);
  if (running && !library_ok(heddle_daemon_shutdown(session.connection, force)))
    return !force && failure_status() == STATUS_BAD_INPUT &&
           FAILED_WITH_HINT("'heddle shutdown --force' ends it anyway");
  AUTO_JSON json_t *document = must(json_pack("{sb}", "stopped", running));
  if (invocation->format == OUTPUT_JSON)
    document_print(document);
  else if (!running)
    note("no daemon is running");
  return true;
}

const struct verb shutdown_verb = {
    .name = "shutdown",
    .summary = "End your own daemon",
    .usage = "[--force]",
    .help = "  --force  end it even if jobs, their results or kept buffers will be lost\n",
    .options = (const struct option[]){{"force", no_argument, NULL, OPTION_FORCE}, {0}},
    .run = run,
};
