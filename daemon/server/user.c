#include "daemon/server/user.h"

#include "daemon/base/alloc.h"
#include "daemon/scheduler/job.h"
#include "daemon/server/config.h"

#include <utlist.h>

static struct user *users;

struct user *user_get(uid_t uid) {
  struct user *user;
  LL_SEARCH_SCALAR(users, user, uid, uid);
  if (user)
    return user;
  user = xalloc(1, sizeof *user);
  user->uid = uid;
  user->cache.directory = xformat("%s/%u", config.cache_directory, uid);
  LL_PREPEND(users, user);
  return user;
}

void users_advance(void) {
  struct user *user;
  LL_FOREACH (users, user)
    jobs_expire(user);
}

const char *users_holdings(void) {
  const struct user *user;
  LL_FOREACH (users, user) {
    if (user->jobs_queued || user->jobs_running)
      return "unfinished jobs";
    if (user->kept)
      return "kept buffers";
    if (user->detached_jobs)
      return "the results of detached jobs";
  }
  return NULL;
}
