/* heddled: owns the machine's OpenCL devices. docs/architecture.md is the map. */
#include "daemon/loop/chore.h"
#include "daemon/loop/log.h"
#include "daemon/sandbox/sandbox.h"
#include "daemon/scheduler/advance.h"
#include "daemon/scheduler/survey.h"
#include "daemon/scheduler/worker.h"
#include "daemon/server/build_requests.h"
#include "daemon/server/config.h"
#include "daemon/server/lifetime.h"
#include "daemon/server/listen.h"
#include "daemon/server/real_drivers.h"
#include "daemon/server/user.h"

#include <stdlib.h>
#include <unistd.h>

static void find_devices(void) {
  struct cache *cache = &user_get(geteuid())->cache;
  if (!cache_refresh(cache))
    log_fatal(
        "cannot write to the cache in %s: %m; give another with --cache-dir or XDG_CACHE_HOME",
        config.cache_directory);
  struct problem problem = {0};
  survey_run(cache->driver_directory, &problem);
  if (problem.status)
    log_fatal("%s", problem.message);
}

static void serve(void) {
  while (!lifetime_over()) {
    loop_turn();
    scheduler_advance();
    build_requests_advance();
    helpers_flush();
    sessions_flush();
    users_advance();
    listen_advance();
  }
}

/* Waits for the helpers and the cache's writes, so that nothing touches its files afterwards. */
static void wind_up(void) {
  listen_stop();
  helpers_kill_all();
  sessions_close_all();
  while (helpers_running() || chores_pending())
    loop_turn();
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
  find_devices();
  sessions_init();
  listen_start();
  lifetime_announce_ready();

  if (!sandbox_available())
    log_line("warning: this kernel lacks Landlock or seccomp, so kernels run unconfined");
  for (size_t i = 0; i < config.listen_count; i++)
    log_line("listening at %s with %u device%s", config.listen[i], device_count,
             device_count == 1 ? "" : "s");
  serve();
  wind_up();
  return EXIT_SUCCESS;
}
