#include "daemon/heddled/builds/inquiry.h"

#include "daemon/heddled/builds/describe.h"
#include "daemon/heddled/builds/driver_input.h"
#include "daemon/heddled/builds/load.h"
#include "daemon/heddled/clients/user.h"
#include "proto/base/alloc.h"

static void answered(void *context, const struct outcome *outcome) {
  struct inquiry *inquiry = context;
  inquiry->in_worker = false;
  if (outcome->sub_groups)
    inquiry->answer = must(arena_clone(&inquiry->arena, &outcome->sub_groups->base));
  else
    problem_set(&inquiry->problem, HD__STATUS__DEVICE_FAILED,
                "the driver did not tell of the kernel's sub-groups: %s",
                outcome->message ? outcome->message : "no answer came");
}

/* After a failure the figures stay unknown, which a report can say. */
static void measured(void *context, const struct outcome *outcome) {
  struct inquiry *inquiry = context;
  struct build *build = inquiry->build;
  inquiry->in_worker = false;
  build->measured = true;
  if (!outcome->loaded || !outcome->loaded->reflection)
    return;
  describe_add_usage(build->entry->reflection, outcome->loaded->reflection, &build->arena);
  cache_insert(&build->user->cache, &build->key, build->entry);
}

static enum readiness ask(struct inquiry *inquiry, const Hd__Kernel *kernel, struct worker *worker,
                          struct problem *problem) {
  struct build *build = inquiry->build;
  if (inquiry->sub_groups) {
    AWAIT(build_load(build, worker, &inquiry->load_tries, problem));
    Hd__AskSubGroups question = HD__ASK_SUB_GROUPS__INIT;
    question.program = build->id;
    question.kernel = kernel->name;
    question.query = inquiry->sub_groups;
    worker_send(worker, &(Hd__Order)ORDER(SUB_GROUPS, sub_groups, &question), answered, inquiry);
  } else {
    Hd__Load load = driver_load(build->entry, build->id);
    load.measure = true;
    worker_send(worker, &(Hd__Order)ORDER(LOAD, load, &load), measured, inquiry);
  }
  inquiry->in_worker = true;
  return NOT_YET;
}

enum readiness inquiry_advance(struct inquiry *inquiry, struct build *build,
                               const Hd__Kernel *kernel, struct device *device,
                               struct problem *problem) {
  if (inquiry->problem.status)
    return problem_copy(problem, &inquiry->problem);
  bool has_usage = kernel->usage || build->measured || !device->info->nvidia;
  if (inquiry->sub_groups ? inquiry->answer != NULL : has_usage)
    return READY;
  if (!inquiry->owner) {
    inquiry->owner = owner_create(build->user);
    inquiry->build = build;
    loop_again(); /* the pool has already been advanced in this pass */
  }
  struct worker *worker;
  AWAIT(pool_borrow(owner_slot(inquiry->owner, device), build->requester, build->id, &worker,
                    problem));
  return ask(inquiry, kernel, worker, problem);
}

void inquiry_end(struct inquiry *inquiry) {
  owner_drop(inquiry->owner);
  problem_clear(&inquiry->problem);
  arena_free(&inquiry->arena);
}
