#include "daemon/heddled/server/tuning_requests.h"

#include "daemon/heddled/builds/program.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/server/handles.h"
#include "daemon/heddled/tuning/file.h"
#include "daemon/heddled/tuning/tuning.h"

enum { MAX_TUNING_RESULT_BYTES = 64 << 10 };

static void answer(void *context, Hd__WinnerList *list, struct problem *problem) {
  struct pending_call *call = context;
  if (problem->status)
    session_answer(call->session, call->id, problem);
  else
    session_send(call->session, &(Hd__Reply)REPLY(call->id, WINNERS, winners, list));
  session_end_call(call);
}

static void start(struct session *session, uint64_t id, struct tuning_change change) {
  tuning_update(session->user->uid, change, answer, session_begin_call(session, id));
}

static void put(struct session *session, uint64_t id, const Hd__WinnerPut *message) {
  const struct program *program = handle_find(session, message->program, HANDLE_PROGRAM);
  struct problem problem = {0};
  if (!program || !message->winner ||
      hd__winner__get_packed_size(message->winner) > MAX_TUNING_RESULT_BYTES ||
      !tuning_result_valid(message->winner)) {
    problem_set(&problem, HD__STATUS__INVALID,
                "a winner needs a program, a kernel and sizes, in at most %d KiB",
                MAX_TUNING_RESULT_BYTES >> 10);
    session_answer(session, id, &problem);
    return;
  }
  Hd__Winner winner = *message->winner;
  struct key_text base = source_fingerprint(program->source, winner.macros, winner.n_macros);
  struct key_text built = source_fingerprint(program->source, NULL, 0);
  winner.program = base.digits;
  winner.built = built.digits;
  winner.path = program->source->message->files[0]->path;
  start(session, id, (struct tuning_change){.put = &winner});
}

void tuning_request(struct session *session, const Hd__Request *request) {
  if (request->body_case == HD__REQUEST__BODY_WINNER_PUT)
    put(session, request->id, request->winner_put);
  else if (request->body_case == HD__REQUEST__BODY_WINNER_FORGET)
    start(session, request->id, (struct tuning_change){.forget = request->winner_forget});
  else
    start(session, request->id, (struct tuning_change){0});
}
