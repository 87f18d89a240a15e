#include "tests/fuzz/daemon/play.h"

#include "daemon/heddled/buffers/kept.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/queue/command.h"
#include "daemon/heddled/queue/job.h"
#include "tests/fuzz/daemon/client.h"
#include "tests/fuzz/daemon/embedded.h"
#include "tests/fuzz/daemon/fake_helpers.h"
#include "tests/fuzz/target.h"

#include <unistd.h>

/* A job may be endless, so the daemon is not always left to finish. */
enum { MAX_PASSES = 40, QUIET_PASSES = 2 };

static const char *url;
static uint64_t earlier_jobs;

static void settle(void) {
  for (int pass = 0, quiet = 0; pass < MAX_PASSES && quiet < QUIET_PASSES; pass++) {
    embedded_pass();
    quiet = fake_helpers_active() ? 0 : quiet + 1;
  }
  client_receive();
}

static uint64_t *job_named(Hd__Request *request) {
  switch (request->body_case) {
  case HD__REQUEST__BODY_JOB_GET:
    return &request->job_get;
  case HD__REQUEST__BODY_JOB_WATCH:
    return &request->job_watch;
  case HD__REQUEST__BODY_JOB_WATCH_STOP:
    return &request->job_watch_stop;
  case HD__REQUEST__BODY_JOB_CANCEL:
    return &request->job_cancel;
  case HD__REQUEST__BODY_JOB_UNTETHER:
    return &request->job_untether;
  case HD__REQUEST__BODY_JOB_COLLECT:
    return &request->job_collect->job;
  case HD__REQUEST__BODY_JOB_BUFFER:
    return &request->job_buffer->job;
  case HD__REQUEST__BODY_INSPECT:
    return &request->inspect->job;
  default:
    return NULL;
  }
}

static void play_scene(const Hd__Scene *scene) {
  if (scene->request && scene->request->body_case != HD__REQUEST__BODY_SHUTDOWN) {
    uint64_t *job = job_named(scene->request);
    if (job)
      *job += earlier_jobs;
    client_send(scene->request);
  }
  if (scene->hurry) {
    fake_helpers_stall(true);
    embedded_pass();
    fake_helpers_stall(false);
  } else {
    settle();
  }
  if (scene->kill_workers)
    fake_helpers_kill_workers();
  if (scene->reconnect) {
    client_disconnect();
    client_connect(url);
  }
}

static void give_up_jobs(struct user *user) {
  for (struct job *job = user->jobs; job; job = job->next)
    job_cancel(job, "the script is over");
}

static void give_up_kept_buffers(struct user *user) {
  struct arena arena = {0};
  struct problem problem = {0};
  const Hd__KeptList *list = kept_describe(user, &arena);
  for (size_t i = 0; i < list->n_items; i++)
    kept_remove(user, list->items[i]->label, &problem);
  REQUIRE(!problem.status);
  arena_free(&arena);
}

/* A build outlives its client, and may need a new worker, so it takes a few rounds. */
static void clear_up(void) {
  struct user *user = user_get(geteuid());
  client_disconnect();
  for (int round = 0; round < 3; round++) {
    give_up_jobs(user);
    give_up_kept_buffers(user);
    fake_helpers_kill_workers();
    settle();
  }
  REQUIRE(!user->jobs_queued && !user->jobs_running && !user->detached_jobs);
  REQUIRE(!user->buffers && !user->buffer_bytes && !user->clients);
  earlier_jobs = user->jobs ? user->jobs->prev->id : 0;
}

void play(const uint8_t *data, size_t size, bool with_lies) {
  if (!url)
    url = embedded_start();
  struct arena arena = {0};
  const Hd__Script *script = arena_unpack(&arena, &hd__script__descriptor, data, size);
  if (script) {
    fake_helpers_set_lies(script->lies, with_lies ? script->n_lies : 0);
    client_connect(url);
    for (size_t i = 0; i < script->n_scenes; i++)
      play_scene(script->scenes[i]);
    fake_helpers_set_lies(NULL, 0);
    clear_up();
  }
  arena_free(&arena);
}
