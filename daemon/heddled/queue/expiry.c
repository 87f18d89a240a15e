#include "daemon/heddled/queue/expiry.h"

#include "daemon/heddled/buffers/kept.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/loop/loop.h"
#include "daemon/heddled/queue/job.h"

static void expire(struct user *user) {
  bool reloaded = user->config_generation != config_generation;
  user->config_generation = config_generation;
  if (reloaded)
    cache_trim(&user->cache);
  if (reloaded || loop_now >= user->next_expiry_check) {
    user->next_expiry_check = NO_LIMIT;
    results_expire(user);
    kept_expire(user);
  }
  if (user->next_expiry_check < NO_LIMIT)
    loop_wake_at(user->next_expiry_check);
  jobs_forget_old(user);
}

void expiry_advance(void) {
  for (struct user *user = users_first(); user; user = user->next)
    expire(user);
}
