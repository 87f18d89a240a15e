/* TLS as a filter between queues of bytes: it does no I/O and never waits.
 *
 * It runs over nng's plain TCP streams, because nng's own TLS never finishes an operation that is
 * started just after the peer has hung up, and does not say why it rejects a certificate.
 *
 * One thread at a time may use a `struct tls`, or the servers that share an identity. */
#pragma once

#include "proto/base/bytes.h"

struct tls;
struct tls_identity;

struct tls_reason {
  char text[512];
};

/* A server's certificate chain and key, from PEM files. NULL on failure. */
struct tls_identity *tls_identity_load(const char *certificate, const char *key,
                                       struct tls_reason *reason);

/* It lasts for as long as connections use it. Takes NULL. */
void tls_identity_drop(struct tls_identity *identity);

/* NULL without memory. */
struct tls *tls_server(struct tls_identity *identity);

/* Accepts only a certificate for `host` from an authority in `ca_file`. NULL on failure. */
struct tls *tls_client(const char *ca_file, const char *host, struct tls_reason *reason);

void tls_free(struct tls *tls);

/* Where bytes from the peer are to be put. */
struct bytes *tls_incoming(struct tls *tls);

/* Moves the handshake on, and adds all that can be decrypted to `plain`. A failure is final. */
bool tls_open(struct tls *tls, struct bytes *plain, struct tls_reason *reason);

bool tls_established(const struct tls *tls);

/* Whether the handshake failed over the server's certificate. */
bool tls_distrusts(const struct tls *tls);

/* Fills `wire`, which must be empty, with what is due to the peer: the handshake's messages and,
 * once that is over, up to TLS_SEAL_BYTES taken from `plain`. */
enum { TLS_SEAL_BYTES = 240 << 10 };
bool tls_seal(struct tls *tls, struct bytes *plain, struct bytes *wire);
