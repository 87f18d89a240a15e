#include "daemon/heddled/clients/user.h"

#include "proto/base/alloc.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

static struct user *users;

struct user *user_get(uid_t uid) {
  struct user *user;
  LL_SEARCH_SCALAR(users, user, uid, uid);
  if (user)
    return user;
  user = xalloc(1, sizeof *user);
  user->uid = uid;
  user->next_expiry_check = NO_LIMIT;
  user->cache.uid = uid;
  user->cache.directory = xformat("%s/%u", config.cache_directory, uid);
  LL_PREPEND(users, user);
  return user;
}

struct user *users_first(void) {
  return users;
}

const char *user_name(struct user *user) {
  if (!user->name) {
    const struct passwd *account = getpwuid(user->uid);
    user->name = account ? xstrdup(account->pw_name) : xformat("%u", user->uid);
  }
  return user->name;
}

/* Returns their number. */
static size_t find_groups(const struct user *user, int side_socket, gid_t groups[NGROUPS_MAX + 1]) {
  if (side_socket < 0) {
    const struct passwd *account = getpwuid(user->uid);
    int count = NGROUPS_MAX;
    return account && getgrouplist(account->pw_name, account->pw_gid, groups, &count) >= 0
               ? (size_t)count
               : 0;
  }
  struct ucred peer;
  socklen_t bytes = NGROUPS_MAX * sizeof *groups;
  if (getsockopt(side_socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ||
      getsockopt(side_socket, SOL_SOCKET, SO_PEERGROUPS, groups + 1, &bytes) < 0)
    return 0;
  groups[0] = peer.gid;
  return 1 + bytes / sizeof *groups;
}

/* Everybody's kernels run under a shared daemon's own uid, so that uid counts for nothing. */
bool user_is_administrator(const struct user *user, int side_socket) {
  if (user->uid == 0 || user->uid == geteuid())
    return user->uid == 0 || !config_shared();
  AUTO_FREE gid_t *groups = xalloc(NGROUPS_MAX + 1, sizeof *groups);
  for (size_t i = find_groups(user, side_socket, groups); i-- > 0;)
    if (groups[i] == config.admin_group)
      return true;
  return false;
}

void user_expects_expiry(struct user *user, uint64_t time) {
  user->next_expiry_check = MIN(user->next_expiry_check, time);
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
