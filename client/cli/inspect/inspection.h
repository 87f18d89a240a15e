/* What the verbs that inspect a job share: the inspection, and the options that choose threads, a
 * frame or a page.
 *
 * Such a verb has an `inspect` function, which works the same from a shell and at the prompt. An
 * inspection is what it works on: the job, and the focus, which is the thread and frame that a
 * command means unless it names others. From a shell, inspection_run() makes one for the single
 * command. The prompt keeps one from command to command, so that `thread 5` and `up` affect what
 * follows. */
#pragma once

#include "job/results.h"
#include "session.h"

struct inspection {
  struct session *session;
  heddle_connection *connection;
  uint64_t job;
  uint64_t thread; /* the focus, or HEDDLE_STOP_THREAD */
  uint32_t frame;
  char *listed_file; /* where a bare `list` goes on; NULL: at the focus */
  uint64_t listed_line;
  struct results *results; /* those of `debug`, until they are delivered; may be NULL */
  bool at_prompt;
  bool ended; /* a command has reported the end of the job */
};

struct inspection inspection_of(struct session *session, uint64_t job);
void inspection_clear(struct inspection *inspection);

/* The `run` of every verb that has an `inspect`. */
bool inspection_run(const struct invocation *invocation);

void inspection_focus_on(struct inspection *inspection, uint64_t thread, uint32_t frame);

/* A JSON object with the job's id. */
json_t *inspection_document(const struct inspection *inspection);

/* Writes the daemon's note, if there is one. */
void inspection_note(const char *text);

enum {
  OPTION_WHERE = FIRST_VERB_OPTION,
  OPTION_IDS,
  OPTION_THREAD,
  OPTION_FRAME,
  OPTION_LIMIT,
  OPTION_SKIP,
  FIRST_FREE_OPTION
};

/* clang-format off */
#define SELECTION_OPTIONS \
  {"where", required_argument, NULL, OPTION_WHERE}, {"ids", required_argument, NULL, OPTION_IDS}
#define FOCUS_OPTIONS \
  {"thread", required_argument, NULL, OPTION_THREAD}, {"frame", required_argument, NULL, OPTION_FRAME}
#define PAGE_OPTIONS \
  {"limit", required_argument, NULL, OPTION_LIMIT}, {"offset", required_argument, NULL, OPTION_SKIP}, \
  {"skip", required_argument, NULL, OPTION_SKIP}
/* clang-format on */

#define SELECTION_HELP                                                                             \
  "  --where EXPR     only the threads for which it holds: 'lid.x == 0 && isnan(sum)'\n"           \
  "  --ids LIST       only these threads: 3,10-20\n"
#define THREAD_HELP "  --thread ID      the thread (default: the one that the stop names)\n"
#define FOCUS_HELP THREAD_HELP "  --frame N        its frame; 0, the default, is the innermost\n"
#define PAGE_HELP                                                                                  \
  "  --limit N        at most N rows (default: 40, or all with --csv and --json)\n"                \
  "  --offset N       leave out the first N rows (also --skip)\n"

/* The operands after the job, with spaces between them, to be freed. NULL if there are none. */
char *operand_text(const struct invocation *invocation);

/* Leaves `*count` alone if the option is not given. */
bool option_count(const struct invocation *invocation, int option, const char *name,
                  uint64_t *count);

bool thread_id_parse(const char *text, uint64_t *id);

/* From --where and --ids. Clear `*selection` even if this fails. */
bool selection_parse(const struct invocation *invocation, heddle_selection *selection);
void selection_require(heddle_selection *selection, const char *condition);
void selection_clear(heddle_selection *selection);

/* The inspection's focus, or what --thread and --frame say. */
bool focus_parse(const struct inspection *inspection, const struct invocation *invocation,
                 uint64_t *thread, uint32_t *frame);
