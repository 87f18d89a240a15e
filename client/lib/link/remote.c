#include "client/lib/link/remote.h"

#include "client/lib/link/request.h"
#include "proto/transport/address.h"
#include "proto/transport/stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { HANDSHAKE_READ_BYTES = 16 << 10 };

static const char *variable(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

/* Editors and shells leave blanks around a token. */
static heddle_status adopt_token(struct remote *remote, const char *text, const char *origin) {
  if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
    text += strlen(BYTE_ORDER_MARK);
  text += strspn(text, BLANKS);
  size_t length = strcspn(text, BLANKS);
  if (!length || length > MAX_TOKEN_BYTES || text[length + strspn(text + length, BLANKS)])
    return fail(HEDDLE_INVALID, "%s does not hold a token, which is one word of up to %d bytes",
                origin, MAX_TOKEN_BYTES);
  remote->token = strndup(text, length);
  return remote->token ? HEDDLE_OK : fail_no_memory();
}

static heddle_status read_token(struct remote *remote, const char *path) {
  char text[2 * MAX_TOKEN_BYTES] = {0};
  FILE *file = fopen(path, "re");
  bool failed = !file || (!fread(text, 1, sizeof text - 1, file) && ferror(file));
  heddle_status status = failed ? fail(HEDDLE_INVALID, "cannot read the token in %s: %m", path)
                                : adopt_token(remote, text, path);
  if (file)
    fclose(file);
  return status;
}

static heddle_status find_token(struct remote *remote, const heddle_connect_options *options) {
  const char *token = variable("HEDDLE_TOKEN");
  const char *path = variable("HEDDLE_TOKEN_FILE");
  if (options->token)
    return adopt_token(remote, options->token, "heddle_connect_options.token");
  if (options->token_file)
    return read_token(remote, options->token_file);
  if (token)
    return adopt_token(remote, token, "HEDDLE_TOKEN");
  if (path)
    return read_token(remote, path);
  return fail(HEDDLE_DENIED, "a remote daemon needs a token, which its administrator can make\n"
                             "give it with --token-file, HEDDLE_TOKEN_FILE or HEDDLE_TOKEN");
}

static const char *find_authorities(const heddle_connect_options *options) {
  static const char *const bundles[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
  const char *path = options->ca_file ? options->ca_file : variable("HEDDLE_CA_FILE");
  for (size_t i = 0; !path && i < sizeof bundles / sizeof *bundles; i++)
    if (access(bundles[i], R_OK) == 0)
      path = bundles[i];
  return path;
}

static heddle_status unreachable(const heddle_connection *connection, const char *cause) {
  return fail(HEDDLE_NO_DAEMON, "cannot reach a daemon at %s: %s", connection->url, cause);
}

static heddle_status shake_hands(heddle_connection *connection) {
  struct tls *tls = connection->remote->tls;
  struct bytes *incoming = tls_incoming(tls);
  for (;;) {
    struct tls_reason reason;
    bool sound = tls_open(tls, &connection->inbox, &reason);
    if (tls_seal(tls, &connection->outbox, &connection->sending))
      request_send_all(connection->stream, &connection->sending);
    if (tls_distrusts(tls))
      return fail(HEDDLE_DENIED,
                  "will not trust the daemon at %s: %s\n"
                  "the authorities are those in %s; --ca-file or HEDDLE_CA_FILE names others",
                  connection->url, reason.text, connection->remote->ca_file);
    if (!sound)
      return unreachable(connection, reason.text);
    if (tls_established(tls))
      return HEDDLE_OK;
    uint8_t *room = bytes_reserve(incoming, HANDSHAKE_READ_BYTES);
    if (!room)
      return fail_no_memory();
    size_t received =
        stream_read_until(connection->stream, room, HANDSHAKE_READ_BYTES, connection->connect_by);
    if (!received)
      return unreachable(connection, "the peer hung up or fell silent during the TLS handshake");
    incoming->end += received;
  }
}

heddle_status remote_dial(heddle_connection *connection, const heddle_connect_options *options) {
  char host[ADDRESS_HOST_BYTES];
  /* The URL is not repeated, since a mistaken one may hold a token. */
  if (!address_host(connection->url, host))
    return fail(HEDDLE_INVALID, "a remote daemon's URL has the form " TLS_SCHEME "HOST:PORT");
  struct remote *remote = connection->remote = calloc(1, sizeof *remote);
  if (!remote)
    return fail_no_memory();
  TRY(find_token(remote, options));
  const char *ca_file = find_authorities(options);
  if (!ca_file)
    return fail(HEDDLE_INVALID, "this system has no bundle of certificate authorities\n"
                                "name one with --ca-file or HEDDLE_CA_FILE");
  struct tls_reason reason;
  remote->tls = tls_client(ca_file, host, &reason);
  if (!remote->tls)
    return fail(HEDDLE_INVALID, "%s", reason.text);
  remote->ca_file = realpath(ca_file, NULL);
  if (!remote->ca_file)
    return fail(HEDDLE_SYSTEM, "cannot resolve %s: %m", ca_file);
  int error = stream_dial(connection->url, connection->connect_by, &connection->stream);
  return error ? unreachable(connection, stream_error(error)) : shake_hands(connection);
}

void remote_free(struct remote *remote) {
  if (!remote)
    return;
  tls_free(remote->tls);
  if (remote->token)
    explicit_bzero(remote->token, strlen(remote->token));
  free(remote->token);
  free(remote->ca_file);
  free(remote);
}

/* The daemon's reading is paired with ours from before the question, so that its times come out a
 * little early, and never in the future. */
heddle_status remote_compare_clocks(heddle_connection *connection) {
  Hd__Request request = REQUEST(CLOCK_QUERY, clock_query, &empty_message);
  struct arena arena = {0};
  Hd__Reply *reply;
  uint64_t asked = clock_now();
  TRY(request_call(connection, &request, HD__REPLY__BODY_CLOCK_NS, &arena, &reply));
  connection->remote->clock_offset = (int64_t)(asked - reply->clock_ns);
  arena_free(&arena);
  return HEDDLE_OK;
}

void remote_adjust_clock(struct remote *remote, uint64_t posted_ns,
                         const Hd__Completion *completion) {
  int64_t least = (int64_t)(posted_ns - completion->queued_ns);
  int64_t most = (int64_t)(clock_now() - completion->ended_ns);
  remote->clock_offset = MIN(MAX(remote->clock_offset, least), most);
}

uint64_t remote_time(const heddle_connection *connection, uint64_t daemon_ns) {
  if (!connection->remote || !daemon_ns)
    return daemon_ns;
  uint64_t ours;
  return __builtin_add_overflow(daemon_ns, connection->remote->clock_offset, &ours) ? 0 : ours;
}
