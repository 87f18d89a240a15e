/* The verb token. It makes a random token for a remote user, and the hash by which the daemon
 * knows it. It needs no daemon. */
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command_line.h"
#include "proto/base/alloc.h"
#include "proto/transport/mbedtls_compat.h"
#include "support/document.h"
#include "support/failure.h"
#include "support/output_file.h"

enum { SECRET_BYTES = 32, HASH_BYTES = 32 };

/* To be freed. */
static char *hexadecimal(const uint8_t *bytes, size_t count) {
  char *text = xalloc(2 * count + 1, 1);
  for (size_t i = 0; i < count; i++)
    snprintf(text + 2 * i, 3, "%02x", bytes[i]);
  return text;
}

static bool fits_a_line(const char *user) {
  for (const char *letter = user; *letter; letter++)
    if ((unsigned char)*letter <= ' ' || *letter == '#')
      return false;
  return *user != '\0';
}

/* Not an error: the daemon may be on another machine. */
static void warn_of_unknown(const char *user) {
  if (user[strspn(user, "0123456789")] && !getpwnam(user))
    note("this machine has no account '%s'; the daemon refuses the line unless its own has", user);
}

static bool save(const char *path, const char *token) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0)
    return REFUSE("cannot create %s: %s", path, strerror(errno));
  bool written = dprintf(file, "%s\n", token) > 0 && sync_contents(file) && sync_name(path);
  if (close(file) == 0 && written)
    return true;
  failure_set(STATUS_FAILED, "cannot write %s: %s", path, strerror(errno));
  unlink(path);
  return false;
}

static bool run(const struct invocation *invocation) {
  const char *user = invocation->operands[0];
  const char *path = invocation->operands[1];
  if (!fits_a_line(user))
    return REFUSE("'%s' is neither an account's name nor a uid", user);
  uint8_t secret[SECRET_BYTES];
  if (getrandom(secret, sizeof secret, 0) != sizeof secret)
    return FAIL("cannot get random bytes: %s", strerror(errno));

  /* The prefix keeps a token from being mistaken for its hash. */
  AUTO_FREE char *digits = hexadecimal(secret, sizeof secret);
  AUTO_FREE char *token = xformat("heddle_%s", digits);
  uint8_t hash[HASH_BYTES];
  if (mbedtls_sha256((const uint8_t *)token, strlen(token), hash, 0))
    return FAIL("cannot hash the token");
  if (!save(path, token))
    return false;
  warn_of_unknown(user);

  AUTO_FREE char *sha256 = hexadecimal(hash, sizeof hash);
  AUTO_JSON json_t *document = must(json_pack("{sososs}", "user", document_text(user), "file",
                                              document_text(path), "sha256", sha256));
  if (invocation->format == OUTPUT_JSON)
    document_print(document);
  else
    printf("%s %s\n", user, sha256);
  /* A token whose line was lost is of no use, and would stand in the way of the next try. */
  if (fflush(stdout) != 0 || ferror(stdout))
    unlink(path);
  return true;
}

const struct verb token_verb = {
    .name = "token",
    .summary = "Make a token for a remote user",
    .usage = "USER FILE",
    .help = "The token goes into FILE, which must be new, and is for the user to keep. The line\n"
            "that is printed goes into the daemon's tokens file:\n\n"
            "  heddle token alice alice.token >> /etc/heddle/tokens\n\n"
            "USER is an account's name or a uid on the daemon's machine. Reload the daemon next.\n",
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
