#include "daemon/server/build_requests.h"

#include "daemon/base/alloc.h"
#include "daemon/cache/program.h"
#include "daemon/server/handles.h"

#include <utlist.h>

struct awaited {
  struct session *session;
  uint64_t id;
  struct program *program;
  struct awaited *prev, *next;
};

static struct awaited *awaited_builds;

void build_request(struct session *session, uint64_t id, const Hd__Build *message) {
  struct problem problem = {0};
  if (message->device >= device_count)
    problem_set(&problem, HD__STATUS__NOT_FOUND, "there is no device %u", message->device);
  struct source *source = problem.status ? NULL : source_create(message->source, &problem);
  if (!source) {
    session_answer(session, id, &problem);
    return;
  }
  struct awaited *awaited = xalloc(1, sizeof *awaited);
  awaited->session = session_retain(session);
  awaited->id = id;
  awaited->program = program_create(session->user, source, &devices[message->device]);
  session->pending_calls++;
  DL_APPEND(awaited_builds, awaited);
}

static void send_built(const struct awaited *awaited) {
  const struct build *build = awaited->program->first;
  Hd__Built built = HD__BUILT__INIT;
  built.missing = build->entry->missing;
  built.reflection = build->entry->reflection;
  built.log = build->entry->log;
  built.cache_hit = build->cache_hit;
  const char *wrong = built.missing ? NULL
                                    : handle_add(awaited->session, awaited->id, HANDLE_PROGRAM,
                                                 program_retain(awaited->program));
  Hd__Reply reply = REPLY(awaited->id, BUILT, built, &built);
  if (wrong)
    session_reject(awaited->session, wrong);
  else
    session_send(awaited->session, &reply);
}

void build_requests_advance(void) {
  struct awaited *awaited;
  struct awaited *next;
  DL_FOREACH_SAFE (awaited_builds, awaited, next) {
    struct session *session = awaited->session;
    struct problem problem = {0};
    enum readiness readiness =
        session->closed ? FAILED : build_status(awaited->program->first, &problem);
    if (readiness == NOT_YET)
      continue;
    if (readiness == READY)
      send_built(awaited);
    else
      session_answer(session, awaited->id, &problem);
    session->pending_calls--;
    DL_DELETE(awaited_builds, awaited);
    program_drop(awaited->program);
    session_drop(session);
    free(awaited);
  }
}
