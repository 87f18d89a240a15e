#include "daemon/heddled/server/build_requests.h"

#include "daemon/heddled/builds/inquiry.h"
#include "daemon/heddled/builds/program.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/server/handles.h"
#include "daemon/heddled/service/slow_builds.h"
#include "daemon/heddled/tuning/tuning.h"
#include "proto/base/alloc.h"

#include <utlist.h>

struct awaited {
  struct session *session;
  uint64_t id;
  uint64_t slow_at; /* 0 once the client has been told */
  struct program *program;
  const Hd__Kernel *kernel; /* of a KernelQuery, like `device` */
  struct device *device;
  struct inquiry inquiry;
  struct key_text fingerprint;
  Hd__WinnerList *winners; /* the program's; NULL until the file has been read */
  struct problem winners_problem;
  struct arena arena;
  struct awaited *prev, *next;
};

static struct awaited *awaited_builds;

/* Takes over the reference to `program`. */
static struct awaited *await_program(struct session *session, uint64_t id,
                                     struct program *program) {
  struct awaited *awaited = xalloc(1, sizeof *awaited);
  awaited->session = session_retain(session);
  awaited->id = id;
  awaited->slow_at = loop_now + SLOW_BUILD;
  awaited->program = program;
  session->pending_calls++;
  DL_APPEND(awaited_builds, awaited);
  return awaited;
}

static void take_tuning_results(void *context, Hd__WinnerList *all, struct problem *problem) {
  struct awaited *awaited = context;
  const char *fingerprint = awaited->fingerprint.digits;
  size_t count = 0;
  for (size_t i = 0; i < all->n_items; i++)
    if (winner_names_program(all->items[i], fingerprint))
      all->items[count++] = all->items[i];
  all->n_items = count;
  awaited->winners = must(arena_clone(&awaited->arena, &all->base));
  awaited->winners_problem = *problem;
}

void build_request(struct session *session, uint64_t id, const Hd__Build *message) {
  struct problem problem = {0};
  if (message->device >= device_count)
    problem_set(&problem, HD__STATUS__NOT_FOUND, "there is no device %u", message->device);
  struct source *source = problem.status ? NULL : source_create(message->source, &problem);
  if (!source) {
    session_answer(session, id, &problem);
    return;
  }
  struct awaited *awaited =
      await_program(session, id, program_create(session->owner, source, &devices[message->device]));
  awaited->fingerprint = source_fingerprint(source, NULL, 0);
  tuning_update(session->user->uid, (struct tuning_change){0}, take_tuning_results, awaited);
}

void build_request_kernel(struct session *session, uint64_t id, const Hd__KernelQuery *message) {
  struct program *program = handle_find(session, message->program, HANDLE_PROGRAM);
  const Hd__Reflection *reflection = program ? program->first->entry->reflection : NULL;
  if (!reflection || message->kernel >= reflection->n_kernels || message->device >= device_count) {
    session_reject(session, "a query names no kernel of this connection, or no device");
    return;
  }
  const Hd__SubGroupQuery *sub_groups = message->sub_groups;
  if (sub_groups && (sub_groups->n_input > 3 || sub_groups->room > 3)) {
    session_reject(session, "a query about sub-groups has more than three values");
    return;
  }
  struct awaited *awaited = await_program(session, id, program_retain(program));
  if (sub_groups)
    awaited->inquiry.sub_groups = must(arena_clone(&awaited->arena, &sub_groups->base));
  awaited->kernel = reflection->kernels[message->kernel];
  awaited->device = &devices[message->device];
}

static void send_built(const struct awaited *awaited) {
  const struct build *build = awaited->program->first;
  Hd__Built built = HD__BUILT__INIT;
  built.missing = build->entry->missing;
  built.reflection = build->entry->reflection;
  built.log = build->entry->log;
  built.cache_hit = build->cache_hit;
  built.fingerprint = (char *)awaited->fingerprint.digits;
  built.n_winners = awaited->winners->n_items;
  built.winners = awaited->winners->items;
  if (awaited->winners_problem.status)
    built.winners_problem = awaited->winners_problem.message;
  const char *wrong = built.missing ? NULL
                                    : handle_add(awaited->session, awaited->id, HANDLE_PROGRAM,
                                                 program_retain(awaited->program));
  Hd__Reply reply = REPLY(awaited->id, BUILT, built, &built);
  if (wrong)
    session_reject(awaited->session, wrong);
  else
    session_send(awaited->session, &reply);
}

static enum readiness answer_build(const struct awaited *request, struct problem *problem) {
  AWAIT(build_status(request->program->first, problem));
  send_built(request);
  return READY;
}

static enum readiness answer_query(struct awaited *request, struct problem *problem) {
  struct build *build;
  const Hd__Kernel *twin;
  AWAIT(program_describe_kernel(request->program, request->kernel, request->device, &build, &twin,
                                problem));
  AWAIT(inquiry_advance(&request->inquiry, build, twin, request->device, problem));
  Hd__KernelOnDevice answer = HD__KERNEL_ON_DEVICE__INIT;
  answer.kernel = (Hd__Kernel *)twin;
  answer.sub_groups = request->inquiry.answer;
  answer.nvidia = request->device->info->nvidia;
  Hd__Reply reply = REPLY(request->id, KERNEL_ON_DEVICE, kernel_on_device, &answer);
  session_send(request->session, &reply);
  return READY;
}

static void announce_if_slow(struct awaited *awaited) {
  if (!awaited->slow_at || !loop_due(awaited->slow_at))
    return;
  awaited->slow_at = 0;
  slow_build_announce(awaited->session, awaited->program->source->message->files[0]->path);
}

void build_requests_advance(void) {
  struct awaited *awaited;
  struct awaited *next;
  DL_FOREACH_SAFE (awaited_builds, awaited, next) {
    announce_if_slow(awaited);
    if ((!awaited->kernel && !awaited->winners) || awaited->inquiry.in_worker)
      continue;
    struct session *session = awaited->session;
    struct problem problem = {0};
    enum readiness readiness = FAILED;
    if (!session->closed)
      readiness =
          awaited->kernel ? answer_query(awaited, &problem) : answer_build(awaited, &problem);
    if (readiness == NOT_YET)
      continue;
    if (readiness == FAILED)
      session_answer(session, awaited->id, &problem);
    session->pending_calls--;
    DL_DELETE(awaited_builds, awaited);
    inquiry_end(&awaited->inquiry);
    program_drop(awaited->program);
    if (session->closed)
      loop_again(); /* to give up its build */
    session_drop(session);
    problem_clear(&awaited->winners_problem);
    arena_free(&awaited->arena);
    free(awaited);
  }
}
