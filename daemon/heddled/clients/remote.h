/* The way in for remote clients: the daemon's certificate, and the *unauthenticated*, whose
 * connections have not yet shown a token. Visitors belong to no user and count against no other
 * limit. */
#pragma once

#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/clients/tokens.h"
#include "proto/transport/tls.h"

enum {
  MAX_UNAUTHENTICATED = 64,
  MAX_UNAUTHENTICATED_BYTES = 4096 /* of requests not yet handled */
};

/* A session's part in this. */
struct remote {
  struct session *session;
  struct tls *tls;
  char peer[STREAM_PEER_BYTES];
  bool admitted;
  struct token token;         /* once it is admitted */
  uint64_t deadline;          /* until then */
  struct remote *prev, *next; /* among the unauthenticated, or the admitted */
};

/* Reads the certificate, the key and the tokens, or exits. */
void remotes_init(void);

/* Reads them again after a reload, and closes the connections that are no longer welcome. */
void remotes_advance(void);

/* When the next connection may be accepted. Handshakes run on the loop, so they are rationed. */
uint64_t remotes_next_accept_at(void);

/* Makes a visitor of a new connection. Past the limit, the oldest visitor has to go. */
struct remote *remote_create(struct session *session);
void remote_free(struct remote *remote);

/* Logs why a visitor is turned away, unless there have been many of late. */
void remote_log_refusal(const struct remote *remote, const char *reason);

/* Decrypts what has arrived into the session's inbox, or rejects the session. */
void remote_decrypt(struct remote *remote);

/* False if nobody has that token. */
bool remote_admit(struct remote *remote, const char *token);
