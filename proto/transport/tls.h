/* TLS for remote clients, as a filter between queues of bytes. It does no I/O and never waits.
 *
 * The caller owns the socket, and moves bytes in both directions:
 *
 *   socket -> tls_incoming() -> tls_open() -> plain bytes received
 *   socket <-     `wire`     <- tls_seal() <- plain bytes to send
 *
 * The handshake needs no calls of its own. tls_open() moves it on, and tls_seal() hands out its
 * messages, so call tls_seal() after each tls_open(), even with nothing to send. Plain bytes wait
 * in their queue until the handshake is over.
 *
 * The protocol is TLS 1.2 with either version of mbedTLS; mbedtls_compat.h has their differences.
 * nng's own TLS is not used, because it never finishes an operation that is started just after the
 * peer has hung up, and does not say why it rejects a certificate.
 *
 * Nothing here locks. Only one thread at a time may use a `struct tls`, and servers that share an
 * identity count as one. */
#pragma once

#include "proto/base/bytes.h"

struct tls;
struct tls_identity;

/* Why a call failed, in words for the user. */
struct tls_reason {
  char text[512];
};

/* Loads a server's certificate chain and key from PEM files. Returns NULL on failure. */
struct tls_identity *tls_identity_load(const char *certificate, const char *key,
                                       struct tls_reason *reason);

/* Drops the caller's reference, if `identity` is not NULL. Each connection holds its own. */
void tls_identity_drop(struct tls_identity *identity);

/* Makes the server's end of a connection. Returns NULL if memory runs out. */
struct tls *tls_server(struct tls_identity *identity);

/* Makes the client's end of a connection, which accepts only a certificate for `host` from an
 * authority in `ca_file`. Returns NULL on failure. */
struct tls *tls_client(const char *ca_file, const char *host, struct tls_reason *reason);

void tls_free(struct tls *tls);

/* The queue to which the caller appends the bytes that it receives from the peer. */
struct bytes *tls_incoming(struct tls *tls);

/* Moves the handshake on, and adds all that can be decrypted to `plain`. A failure is final. */
bool tls_open(struct tls *tls, struct bytes *plain, struct tls_reason *reason);

/* Whether the handshake has succeeded. */
bool tls_established(const struct tls *tls);

/* Whether the handshake failed because the server's certificate was rejected. */
bool tls_distrusts(const struct tls *tls);

/* Fills `wire`, which must be empty, with what is due to the peer: the handshake's messages and,
 * once that is over, up to TLS_SEAL_BYTES taken from `plain`. */
enum { TLS_SEAL_BYTES = 240 << 10 };
bool tls_seal(struct tls *tls, struct bytes *plain, struct bytes *wire);
