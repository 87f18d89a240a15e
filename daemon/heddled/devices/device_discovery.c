#include "daemon/heddled/devices/device_discovery.h"

#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/devices/worker.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#define SURVEYOR "the worker that looks for devices"

/* A race in PoCL-Remote now and then crashes it as it starts: see docs/guides/remote-devices.md. */
enum { TRIES = 3 };

struct survey {
  struct helper helper;
  struct device *device;
  survey_callback *done; /* NULL once it has been called */
  uint64_t deadline;
  unsigned tries_left;
  struct survey *prev, *next;
};

static struct survey *surveys;

static void conclude(struct survey *survey, const Hd__Ready *found, const char *failure) {
  if (survey->done)
    survey->done(survey->device, found, failure);
  survey->done = NULL;
}

static const char *explain_no_device(void) {
  return getenv("POCL_REMOTE0_PARAMETERS")
             ? "found no OpenCL device; remote ones need every server to be up, and the settings "
               "remote_devices and readable"
             : "found no OpenCL device; install a driver, such as pocl-opencl-icd, or name the "
               "directory of one in an unusual place with the setting readable";
}

static bool received(struct helper *helper, void *any) {
  struct survey *survey = CONTAINER_OF(helper, struct survey, helper);
  const Hd__FromWorker *message = any;
  if (message->body_case != HD__FROM_WORKER__BODY_READY)
    conclude(survey, NULL, SURVEYOR " broke the protocol");
  else if (*message->ready->failure)
    conclude(survey, NULL, message->ready->failure);
  else if (!message->ready->n_devices)
    conclude(survey, NULL, explain_no_device());
  else
    conclude(survey, message->ready, NULL);
  helper_kill(helper);
  return true;
}

static void start(struct device *device, survey_callback *done, unsigned tries);

static void exited(struct helper *helper, int wait_status) {
  struct survey *survey = CONTAINER_OF(helper, struct survey, helper);
  AUTO_FREE char *how = helper_describe_exit(helper, wait_status);
  AUTO_FREE char *failure = xformat(SURVEYOR " %s", how);
  if (survey->done && survey->tries_left && WIFSIGNALED(wait_status))
    start(survey->device, survey->done, survey->tries_left);
  else
    conclude(survey, NULL, failure);
  DL_DELETE(surveys, survey);
  free(survey);
}

static void start(struct device *device, survey_callback *done, unsigned tries) {
  static const struct helper_class class = {WORKER_PROGRAM, &hd__from_worker__descriptor, received,
                                            NULL, exited};
  struct cache *cache = &user_get(geteuid())->cache;
  struct survey *survey = xalloc(1, sizeof *survey);
  AUTO_FREE char *failure = NULL;
  if (!cache_refresh(cache))
    failure = xformat("cannot write to the cache in %s: %m; give another with --cache-dir or "
                      "XDG_CACHE_HOME",
                      config.cache_directory);
  else if (!helper_start(&survey->helper, &class, (const char *[]){NULL, NULL}))
    failure = xformat("cannot start " WORKER_PROGRAM ": %m");
  if (failure) {
    free(survey);
    done(device, NULL, failure);
    return;
  }
  survey->device = device;
  survey->done = done;
  survey->tries_left = tries - 1;
  survey->deadline = loop_now + WORKER_START_LIMIT;
  DL_APPEND(surveys, survey);
  worker_send_start(&survey->helper, device, cache->driver_directory);
}

void survey_start(struct device *device, survey_callback *done) {
  start(device, done, TRIES);
}

void surveys_advance(void) {
  struct survey *survey;
  DL_FOREACH (surveys, survey) {
    if (survey->done && loop_due(survey->deadline)) {
      conclude(survey, NULL, "the driver did not start in time");
      helper_kill(&survey->helper);
    }
  }
}

void surveys_abandon(void) {
  struct survey *survey;
  DL_FOREACH (surveys, survey)
    survey->done = NULL;
}
