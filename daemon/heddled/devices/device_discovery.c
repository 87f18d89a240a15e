#include "daemon/heddled/devices/device_discovery.h"

#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/devices/worker.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#define DISCOVERY_WORKER "the worker that looks for devices"

/* A race in PoCL-Remote now and then crashes it as it starts: see docs/guides/remote.md. */
enum { TRIES = 3 };

struct discovery {
  struct helper helper;
  struct device *device;
  discovery_callback *done; /* NULL once it has been called */
  uint64_t deadline;
  unsigned tries_left;
  struct discovery *prev, *next;
};

static struct discovery *discoveries;

static void conclude(struct discovery *discovery, const Hd__Ready *found, const char *failure) {
  if (discovery->done)
    discovery->done(discovery->device, found, failure);
  discovery->done = NULL;
}

static const char *explain_no_device(void) {
  return getenv("POCL_REMOTE0_PARAMETERS")
             ? "found no OpenCL device; remote ones need every server to be up, and the settings "
               "remote_devices and readable"
             : "found no OpenCL device; install a driver, such as pocl-opencl-icd, or name the "
               "directory of one in an unusual place with the setting readable";
}

static bool received(struct helper *helper, void *any) {
  struct discovery *discovery = CONTAINER_OF(helper, struct discovery, helper);
  const Hd__FromWorker *message = any;
  if (message->body_case != HD__FROM_WORKER__BODY_READY)
    conclude(discovery, NULL, DISCOVERY_WORKER " broke the protocol");
  else if (*message->ready->failure)
    conclude(discovery, NULL, message->ready->failure);
  else if (!message->ready->n_devices)
    conclude(discovery, NULL, explain_no_device());
  else
    conclude(discovery, message->ready, NULL);
  helper_kill(helper);
  return true;
}

static void start(struct device *device, discovery_callback *done, unsigned tries);

static void exited(struct helper *helper, int wait_status) {
  struct discovery *discovery = CONTAINER_OF(helper, struct discovery, helper);
  AUTO_FREE char *how = helper_describe_exit(helper, wait_status);
  AUTO_FREE char *failure = xformat(DISCOVERY_WORKER " %s", how);
  if (discovery->done && discovery->tries_left && WIFSIGNALED(wait_status))
    start(discovery->device, discovery->done, discovery->tries_left);
  else
    conclude(discovery, NULL, failure);
  DL_DELETE(discoveries, discovery);
  free(discovery);
}

static void start(struct device *device, discovery_callback *done, unsigned tries) {
  static const struct helper_class class = {WORKER_PROGRAM, &hd__from_worker__descriptor, received,
                                            NULL, exited};
  struct cache *cache = &user_get(geteuid())->cache;
  struct discovery *discovery = xalloc(1, sizeof *discovery);
  AUTO_FREE char *failure = NULL;
  if (!cache_refresh(cache))
    failure = xformat("cannot write to the cache in %s: %m; give another with --cache-dir or "
                      "XDG_CACHE_HOME",
                      config.cache_directory);
  else if (!helper_start(&discovery->helper, &class, (const char *[]){NULL, NULL}))
    failure = xformat("cannot start " WORKER_PROGRAM ": %m");
  if (failure) {
    free(discovery);
    done(device, NULL, failure);
    return;
  }
  discovery->device = device;
  discovery->done = done;
  discovery->tries_left = tries - 1;
  discovery->deadline = loop_now + WORKER_START_LIMIT;
  DL_APPEND(discoveries, discovery);
  worker_send_start(&discovery->helper, device, cache->driver_directory);
}

void discovery_start(struct device *device, discovery_callback *done) {
  start(device, done, TRIES);
}

void discovery_advance(void) {
  struct discovery *discovery;
  DL_FOREACH (discoveries, discovery) {
    if (discovery->done && loop_due(discovery->deadline)) {
      conclude(discovery, NULL, "the driver did not start in time");
      helper_kill(&discovery->helper);
    }
  }
}

void discovery_abandon(void) {
  struct discovery *discovery;
  DL_FOREACH (discoveries, discovery)
    discovery->done = NULL;
}
