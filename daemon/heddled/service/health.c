#include "daemon/heddled/service/health.h"

#include "daemon/heddled/config/config.h"
#include "daemon/heddled/devices/device_discovery.h"
#include "daemon/heddled/loop/log.h"
#include "daemon/heddled/loop/loop.h"
#include "daemon/heddled/service/notify.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define FIRST_PAUSE (250 * MILLISECOND)
#define LONGEST_PAUSE_WHILE_DOWN (30 * SECOND)
#define FIRST_PAUSE_WHILE_UP (5 * SECOND)
#define LONGEST_PAUSE_WHILE_UP (3600 * SECOND)
/* The unit makes device files before each start, which the sandbox keeps the daemon from doing. */
#define RESTART_WHEN_DOWN_FOR (300 * SECOND)

/* Something that is tried at doubling intervals. All zeros is due now. */
struct retry {
  bool under_way;
  uint64_t last_at;
  uint64_t pause;
};

static struct retry search;
static struct retry trials[MAX_DEVICES];
static char *search_failure;
static char *first_names; /* of the devices in the search that created them */
static size_t first_count;
static bool outdated;
static uint64_t down_since;

static bool retry_begins(struct retry *retry, uint64_t longest_pause) {
  retry->pause = MIN(retry->pause, longest_pause);
  if (retry->under_way || !loop_due(retry->last_at + retry->pause))
    return false;
  retry->under_way = true;
  return true;
}

static void retry_ended(struct retry *retry) {
  *retry = (struct retry){.last_at = loop_now, .pause = MAX(2 * retry->pause, FIRST_PAUSE)};
  loop_again();
}

/* `found` has at least one device. */
static char *names_of(const Hd__Ready *found) {
  char *names = NULL;
  for (size_t i = 0; i < found->n_devices; i++)
    text_join(&names, ", ", found->devices[i]->name);
  return names;
}

static void note_none_found(const char *failure) {
  if (config.on_demand || !(notify_supervised() || config.metrics))
    log_fatal("%s", failure);
  if (!search_failure || strcmp(search_failure, failure) != 0)
    log_error("%s; will keep looking", failure);
  free(search_failure);
  search_failure = xstrdup(failure);
}

static void adopt(const Hd__Ready *found) {
  struct problem problem = {0};
  if (devices_create(found, &problem) == FAILED)
    log_fatal("%s", problem.message);
  first_names = names_of(found);
  first_count = found->n_devices;
}

/* A device that has gone is no reason to restart while others work: it may come back. */
static void compare(const Hd__Ready *found) {
  AUTO_FREE char *names = names_of(found);
  bool was_outdated = outdated;
  outdated =
      found->n_devices > first_count || (health_failure() && strcmp(names, first_names) != 0);
  if (outdated && !was_outdated)
    log_line("the devices are now %s; will restart once nothing would be lost", names);
}

static void searched(struct device *device, const Hd__Ready *found, const char *failure) {
  (void)device;
  retry_ended(&search);
  if (!device_count && found)
    adopt(found);
  else if (!device_count)
    note_none_found(failure);
  else if (found)
    compare(found);
  if (!health_failure())
    search.pause = MAX(search.pause, FIRST_PAUSE_WHILE_UP);
}

static void tried(struct device *device, const Hd__Ready *found, const char *failure) {
  retry_ended(&trials[device->id]);
  if (found && !device_confirm(device, found->devices[0]))
    failure = DEVICES_CHANGED;
  device_set_failure(device, failure);
}

/* A driver may list a device that it cannot open, which a monitor should not need a job to see. */
static void tend(struct device *device) {
  struct retry *trial = &trials[device->id];
  bool in_doubt = device->failure || (config.metrics && !trial->last_at);
  if (!in_doubt)
    trial->pause = 0;
  else if (retry_begins(trial, LONGEST_PAUSE_WHILE_DOWN))
    discovery_start(device, tried);
}

void health_advance(void) {
  bool down = health_failure();
  if (!down)
    down_since = 0;
  else if (!down_since)
    down_since = loop_now;
  if ((!device_count || notify_supervised()) &&
      retry_begins(&search, down ? LONGEST_PAUSE_WHILE_DOWN : LONGEST_PAUSE_WHILE_UP))
    discovery_start(NULL, searched);
  for (uint32_t id = 0; id < device_count; id++)
    tend(&devices[id]);
  discovery_advance();
}

void health_recheck(void) {
  search.pause = 0;
  for (uint32_t id = 0; id < device_count; id++)
    trials[id].pause = 0;
}

bool health_known(void) {
  return search.last_at;
}

const char *health_failure(void) {
  if (!device_count)
    return search_failure ? search_failure : "looking for devices";
  for (uint32_t id = 0; id < device_count; id++)
    if (!devices[id].failure)
      return NULL;
  return devices[0].failure;
}

bool health_wants_restart(void) {
  return outdated || (down_since && loop_due(down_since + RESTART_WHEN_DOWN_FOR));
}
