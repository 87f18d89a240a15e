#include "daemon/heddled/config/uid.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>

bool uid_parse(const char *text, uid_t *uid) {
  const struct passwd *account = getpwnam(text);
  unsigned long long number = account ? account->pw_uid : strtoull(text, NULL, 10);
  if (!account && (!*text || text[strspn(text, "0123456789")] || number >= (uid_t)-1))
    return false;
  *uid = (uid_t)number;
  return true;
}
