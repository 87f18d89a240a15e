/* heddled, the daemon that owns the machine's OpenCL devices. It reads its settings, claims its
 * addresses, finds the devices, and then serves clients in passes (see loop/loop.h) until it is
 * told to end. docs/internals/architecture.md is the map. */
#include "daemon/common/sandbox/sandbox.h"
#include "daemon/heddled/builds/binaries.h"
#include "daemon/heddled/clients/headroom.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/config/config.h"
#include "daemon/heddled/devices/device_discovery.h"
#include "daemon/heddled/devices/worker.h"
#include "daemon/heddled/loop/log.h"
#include "daemon/heddled/loop/offload.h"
#include "daemon/heddled/queue/expiry.h"
#include "daemon/heddled/queue/job_ids.h"
#include "daemon/heddled/run/scheduler/scheduler.h"
#include "daemon/heddled/server/build_requests.h"
#include "daemon/heddled/server/listen.h"
#include "daemon/heddled/server/requests.h"
#include "daemon/heddled/service/blocked_clients.h"
#include "daemon/heddled/service/health.h"
#include "daemon/heddled/service/http.h"
#include "daemon/heddled/service/lifetime.h"
#include "daemon/heddled/service/monitor.h"
#include "daemon/heddled/service/real_drivers.h"
#include "daemon/heddled/service/slow_builds.h"
#include "proto/base/text.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

/* Returns false if the daemon is to end first. */
static bool find_devices(void) {
  loop_again();
  do {
    loop_wait();
    health_advance();
    helpers_flush();
    http_advance();
    if (device_count)
      return !lifetime_draining();
  } while (!lifetime_over());
  return false;
}

static void open_for_clients(void) {
  headroom_reserve();
  sessions_init(&request_handlers);
  listen_start();
  lifetime_announce_ready();
  job_ids_open();
  if (!sandbox_available())
    log_line("warning: this kernel lacks Landlock or seccomp, so kernels run unconfined");
  for (size_t i = 0; i < config.listen_count; i++)
    log_info("listening at %s with %u device%s", config.listen[i], device_count,
             text_plural(device_count));
}

/* glibc would keep all that the busiest moment needed. */
static void return_free_memory(void) {
  static bool had_clients;
  if (had_clients && !session_count())
    malloc_trim(0);
  had_clients = session_count();
}

static void serve(void) {
  while (!lifetime_over()) {
    loop_wait();
    scheduler_advance();
    build_requests_advance();
    health_advance();
    blocked_clients_advance();
    slow_builds_advance();
    helpers_flush();
    sessions_flush();
    expiry_advance();
    listen_advance();

    http_advance();
    return_free_memory();
  }
}

/* Waits for the helpers and the cache's writes, so that nothing touches its files afterwards. */
static void wind_up(void) {
  discovery_abandon();
  binaries_abandon();
  workers_kill_all("the daemon is shutting down");
  helpers_kill_all();
  sessions_close_all();
  while (helpers_running() || offload_pending()) {
    helpers_flush();
    loop_wait();
  }
}

int main(int count, char **arguments) {
  real_drivers_restore();
  config_load(count, arguments);
  if (config_shared() && !sandbox_available())
    log_fatal("will not serve other users, since this kernel lacks Landlock or seccomp");
  lifetime_begin();
  const char *taken;
  if (!listen_claim(&taken)) {
    if (!config.on_demand)
      log_fatal("another daemon listens at %s", taken);
    return EXIT_SUCCESS;
  }
  monitor_start();
  if (find_devices()) {
    open_for_clients();
    serve();
    if (users_holdings())
      log_line("ending with %s, which are lost", users_holdings());
    job_ids_close();
    listen_stop();
  }
  wind_up();
  return lifetime_exit_status();
}
