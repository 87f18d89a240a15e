/* The part of a session that only remote clients have: TLS, and authentication by token.
 *
 * A remote connection is *unauthenticated* until its hello has shown a known token. It belongs to
 * no user until then, so no user's limits apply. This module therefore bounds the number of such
 * connections, how long they may stay, and the time that their handshakes take from the loop. At a
 * reload it reads the certificate and the tokens again, and closes the connections whose tokens
 * have been revoked. */
#pragma once

#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/clients/tokens.h"
#include "proto/transport/tls.h"

enum {
  MAX_UNAUTHENTICATED = 64,
  MAX_UNAUTHENTICATED_BYTES = 4096 /* of requests not yet handled */
};

/* What a session has only if it is remote. */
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

/* Starts TLS on a new connection. If too many are unauthenticated, the oldest is closed in this
 * pass. */
struct remote *remote_create(struct session *session);
void remote_free(struct remote *remote);

/* Logs why an unauthenticated connection is turned away, unless there have been many of late. */
void remote_log_refusal(const struct remote *remote, const char *reason);

/* Decrypts what has arrived into the session's inbox, or rejects the session. */
void remote_decrypt(struct remote *remote);

/* Authenticates the connection. Returns false if nobody has that token. */
bool remote_admit(struct remote *remote, const char *token);
