#include "daemon/heddled/clients/remote.h"

#include "daemon/heddled/config/config.h"
#include "daemon/heddled/loop/log.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#define AUTHENTICATION_LIMIT (10 * SECOND)

/* Handshakes get one part in this many of the loop's time, after a first burst. */
enum { HANDSHAKE_SHARE = 4 };
#define HANDSHAKE_BURST (500 * MILLISECOND)

enum { LOGGED_PER_MINUTE = 20 };

static struct tls_identity *identity;
static uint64_t generation;
static struct remote *unauthenticated;
static size_t unauthenticated_count;
static struct remote *admitted;
static uint64_t handshakes_paid_at;

static bool load_identity(void) {
  struct tls_reason reason;
  struct tls_identity *loaded = tls_identity_load(config.certificate, config.key, &reason);
  if (!loaded) {
    log_line("%s", reason.text);
    return false;
  }
  tls_identity_drop(identity);
  identity = loaded;
  return true;
}

void remotes_init(void) {
  generation = config_generation;
  if (!identity && !(load_identity() && tokens_load(config.tokens)))
    log_exit();
}

static void reload(void) {
  generation = config_generation;
  if (!load_identity())
    log_line("the earlier certificate stays in use");
  tokens_load(config.tokens);
  const struct remote *remote;
  DL_FOREACH (admitted, remote)
    if (!tokens_hold(&remote->token))
      session_refuse(remote->session, HD__STATUS__DENIED, "the token has been revoked");
}

void remotes_advance(void) {
  if (identity && generation != config_generation)
    reload();
  size_t left = unauthenticated_count;
  for (const struct remote *oldest = unauthenticated; oldest; oldest = oldest->next, left--) {
    if (left > MAX_UNAUTHENTICATED)
      session_reject(oldest->session, "too many connections have yet to show a token");
    else if (loop_due(oldest->deadline))
      session_reject(oldest->session, "no token was shown in time");
    else
      break;
  }
}

uint64_t remotes_next_accept_at(void) {
  return handshakes_paid_at > HANDSHAKE_BURST ? handshakes_paid_at - HANDSHAKE_BURST : 0;
}

struct remote *remote_create(struct session *session) {
  struct remote *remote = xalloc(1, sizeof *remote);
  remote->session = session;
  remote->tls = must(tls_server(identity));
  remote->deadline = loop_now + AUTHENTICATION_LIMIT;
  stream_peer_name(session->stream, remote->peer);
  DL_APPEND(unauthenticated, remote);
  unauthenticated_count++;
  return remote;
}

static void unlist_unauthenticated(struct remote *remote) {
  DL_DELETE(unauthenticated, remote);
  unauthenticated_count--;
}

void remote_free(struct remote *remote) {
  if (!remote)
    return;
  if (remote->admitted)
    DL_DELETE(admitted, remote);
  else
    unlist_unauthenticated(remote);
  tls_free(remote->tls);
  free(remote);
}

void remote_log_refusal(const struct remote *remote, const char *reason) {
  static uint64_t minute_ends_at;
  static uint64_t count;
  if (loop_now >= minute_ends_at) {
    minute_ends_at = loop_now + 60 * SECOND;
    count = 0;
  }
  if (++count <= LOGGED_PER_MINUTE)
    log_line("closing a connection from %s: %s%s", remote->peer, reason,
             count == LOGGED_PER_MINUTE ? " (no more of these are logged this minute)" : "");
}

void remote_decrypt(struct remote *remote) {
  struct tls_reason reason;
  uint64_t began = clock_now();
  if (!tls_open(remote->tls, &remote->session->inbox, &reason))
    session_reject(remote->session, reason.text);
  if (!remote->admitted)
    handshakes_paid_at = MAX(handshakes_paid_at, began) + HANDSHAKE_SHARE * (clock_now() - began);
}

bool remote_admit(struct remote *remote, const char *token) {
  if (!tokens_find(token, &remote->token))
    return false;
  unlist_unauthenticated(remote);
  remote->admitted = true;
  DL_APPEND(admitted, remote);
  return true;
}
