/* Opening and closing a connection: finding or starting the daemon, the handshake, and hanging
 * up. */
#include "client/lib/link/connection.h"

#include "client/lib/link/autostart.h"
#include "client/lib/link/object.h"
#include "client/lib/link/receiver.h"
#include "client/lib/link/remote.h"
#include "client/lib/link/request.h"
#include "proto/transport/address.h"
#include "proto/transport/descriptors.h"
#include "proto/transport/stream.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

/* An idle daemon may leave between our finding it and our greeting it. */
enum { START_ATTEMPTS = 4 };

/* For all of one attempt: the sockets, any TLS handshake, and the daemon's welcome. */
enum { CONNECT_SECONDS = 10 };

static bool forked;

static void note_fork(void) {
  forked = true;
}

static void detect_forks(void) {
  pthread_atfork(NULL, NULL, note_fork);
}

bool process_forked(void) {
  return forked;
}

/* nng's threads do not exist in a child, and it aborts if it is used there. */
static heddle_status refuse_if_forked(void) {
  if (forked)
    return fail(HEDDLE_FORKED, "libheddle cannot be used in a child forked after heddle_connect(); "
                               "connect only after forking, or exec a new program");
  return HEDDLE_OK;
}

heddle_status connection_enter(heddle_connection *connection) {
  TRY(refuse_if_forked());
  pthread_mutex_lock(&connection->lock);
  return HEDDLE_OK;
}

void connection_leave(heddle_connection **connection) {
  pthread_mutex_unlock(&(*connection)->lock);
}

bool connection_wait(heddle_connection *connection, uint64_t deadline_ns) {
  unsigned seen = connection->changes;
  struct spin spin = connection->spin;
  spin_begin(&spin);
  connection->spinners++;
  for (bool again = spin.worthwhile; again && connection->changes == seen;) {
    pthread_mutex_unlock(&connection->lock);
    again = spin_again(&spin);
    pthread_mutex_lock(&connection->lock);
    receiver_poll(connection);
  }
  connection->spinners--;
  if (connection->changes == seen)
    receiver_recall(connection);
  struct timespec deadline = clock_timespec(deadline_ns);
  if (connection->changes == seen && deadline_ns == HEDDLE_FOREVER)
    pthread_cond_wait(&connection->changed, &connection->lock);
  else if (connection->changes == seen)
    pthread_cond_clockwait(&connection->changed, &connection->lock, CLOCK_MONOTONIC, &deadline);
  spin_end(&spin);
  connection->spin = spin;
  return clock_now() < deadline_ns;
}

void connection_changed(heddle_connection *connection) {
  connection->changes++;
  pthread_cond_broadcast(&connection->changed);
}

void connection_abort(heddle_connection *connection) {
  stream_close(connection->stream);
}

heddle_status connection_alive(const heddle_connection *connection) {
  return connection->lost ? fail(HEDDLE_DISCONNECTED, "%s", connection->lost) : HEDDLE_OK;
}

heddle_status connection_timed_out(const heddle_connection *connection) {
  return fail(HEDDLE_NO_DAEMON,
              "the daemon at %s did not answer within %d s\n"
              "it may be stopped or out of file descriptors; see its log",
              connection->url, CONNECT_SECONDS);
}

bool connection_in_callback(const heddle_connection *connection) {
  return connection->receiver_started && pthread_equal(pthread_self(), connection->receiver);
}

heddle_status connection_may_wait(const heddle_connection *connection) {
  if (connection_in_callback(connection))
    return fail(HEDDLE_INVALID, "a callback cannot wait for the daemon");
  return HEDDLE_OK;
}

static heddle_connection *connection_new(const char *url, const heddle_connect_options *options) {
  heddle_connection *connection = calloc(1, sizeof *connection);
  if (!connection)
    return NULL;
  connection->url = strdup(url);
  if (!connection->url) {
    free(connection);
    return NULL;
  }
  connection->side_socket = -1;
  connection->on_output = options->on_output;
  connection->output_context = options->output_context;
  connection->on_notice = options->on_notice;
  connection->notice_context = options->notice_context;
  connection->connect_by = clock_now() + CONNECT_SECONDS * SECOND;
  pthread_mutex_init(&connection->lock, NULL);
  pthread_cond_init(&connection->changed, NULL);
  pthread_cond_init(&connection->recalled, NULL);
  pthread_cond_init(&connection->drained, NULL);
  return connection;
}

/* This also bounds connect(), which waits while the listener's backlog is full. 0 is no limit. */
static void limit_sending(int socket, uint64_t ns) {
  struct timeval limit = {(time_t)(ns / SECOND), (suseconds_t)(ns % SECOND / MICROSECOND)};
  setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

static heddle_status open_side_socket(heddle_connection *connection,
                                      const struct sockaddr_un *address, uint8_t *ticket) {
  int side = connection->side_socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (side < 0 || getrandom(ticket, TICKET_BYTES, 0) != TICKET_BYTES)
    return fail(HEDDLE_SYSTEM, "cannot make a socket: %m");
  limit_sending(side, MAX(connection->connect_by, clock_now() + SECOND) - clock_now());
  if (TEMP_FAILURE_RETRY(connect(side, (const struct sockaddr *)address, sizeof *address)) < 0 ||
      descriptor_send(side, ticket, TICKET_BYTES, -1, 0) < 0)
    return errno == EAGAIN
               ? connection_timed_out(connection)
               : fail(HEDDLE_NO_DAEMON, "cannot reach a daemon at %s: %m", connection->url);
  limit_sending(side, 0);
  return HEDDLE_OK;
}

static heddle_status dial_locally(heddle_connection *connection, uint8_t *ticket) {
  const char *path = address_path(connection->url);
  struct sockaddr_un side_address;
  if (!path)
    return fail(HEDDLE_INVALID,
                "'%s' is not a daemon's URL, which has the form ipc:///path or " TLS_SCHEME
                "HOST:PORT",
                connection->url);
  if (!address_of_side_socket(path, &side_address))
    return fail(HEDDLE_INVALID, "the path in %s is too long for a socket", connection->url);
  bool removed = access(path, F_OK) < 0 || access(side_address.sun_path, F_OK) < 0;
  if (removed && !address_recall(path, connection->connect_by))
    return connection_timed_out(connection);
  TRY(open_side_socket(connection, &side_address, ticket));
  int error = stream_dial(connection->url, connection->connect_by, &connection->stream);
  if (error)
    return fail(HEDDLE_NO_DAEMON, "cannot reach a daemon at %s: %s", connection->url,
                stream_error(error));
  return HEDDLE_OK;
}

/* The threads started here, nng's among them, must not take the program's signals. */
static heddle_status dial_and_listen(heddle_connection *connection,
                                     const heddle_connect_options *options, uint8_t *ticket) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  heddle_status status = address_is_remote(connection->url) ? remote_dial(connection, options)
                                                            : dial_locally(connection, ticket);
  if (!status)
    connection->receiver_started =
        pthread_create(&connection->receiver, NULL, receiver_run, connection) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!status && !connection->receiver_started)
    return fail(HEDDLE_SYSTEM, "cannot start a thread");
  return status;
}

static heddle_status greet(heddle_connection *connection, const heddle_connect_options *options,
                           bool can_start_daemon) {
  ENTER(connection);
  uint8_t ticket[TICKET_BYTES];
  TRY(dial_and_listen(connection, options, ticket));

  Hd__Hello hello = HD__HELLO__INIT;
  hello.version = PROTOCOL_VERSION;
  hello.trace = options->trace != 0;
  if (options->on_notice) {
    hello.notices = !options->notices || options->notices & HEDDLE_NOTICE_GENERAL;
    hello.build_notices = (options->notices & HEDDLE_NOTICE_BUILD) != 0;
    hello.instrumented_build_notices = (options->notices & HEDDLE_NOTICE_INSTRUMENTED_BUILD) != 0;
  }
  hello.can_start_daemon = can_start_daemon;
  if (connection->remote)
    hello.token = connection->remote->token;
  else
    hello.ticket = (ProtobufCBinaryData){sizeof ticket, ticket};
  Hd__Request request = REQUEST(HELLO, hello, &hello);
  Hd__Reply *reply;
  heddle_status status =
      request_call(connection, &request, HD__REPLY__BODY_WELCOME, &connection->arena, &reply);
  if (status == HEDDLE_DISCONNECTED && connection->close_status)
    status = connection->close_status;
  if (status)
    return status == HEDDLE_DISCONNECTED ? HEDDLE_NO_DAEMON : status;
  if (connection->remote)
    TRY(remote_compare_clocks(connection));
  connection->connect_by = HEDDLE_FOREVER;
  return devices_import(connection, reply->welcome);
}

static heddle_status connect_to(const char *url, const heddle_connect_options *options,
                                bool can_start_daemon, heddle_connection **made) {
  heddle_connection *connection = connection_new(url, options);
  if (!connection)
    return fail_no_memory();
  heddle_status status = greet(connection, options, can_start_daemon);
  if (status)
    heddle_disconnect(connection);
  else
    *made = connection;
  return status;
}

static heddle_status connect_to_own(const heddle_connect_options *options,
                                    heddle_connection **made) {
  char *url = address_of_own_daemon();
  if (!url)
    return fail(HEDDLE_NO_DAEMON, "no private directory for the daemon's socket: %m\n"
                                  "point XDG_RUNTIME_DIR at a directory that only you can write");
  heddle_status status;
  for (int starts = 0;; starts++) {
    uint64_t began = clock_now();
    status = connect_to(url, options, !starts && !options->no_start, made);
    /* A daemon that is there, but silent, cannot be replaced. */
    bool timed_out = clock_now() - began >= CONNECT_SECONDS * SECOND;
    if (status != HEDDLE_NO_DAEMON || timed_out || options->no_start || starts == START_ATTEMPTS)
      break;
    status = autostart_daemon();
    if (status)
      break;
  }
  free(url);
  return status;
}

heddle_status heddle_connect(const heddle_connect_options *options,
                             heddle_connection **connection) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  heddle_connect_options known;
  REQUIRE(connection);
  TRY(OPTIONS_READ(heddle_connect_options, &known, options));
  TRY(refuse_if_forked());
  pthread_once(&once, detect_forks);

  const char *url = known.url ? known.url : secure_getenv("HEDDLE_URL");
  if (url && *url)
    return connect_to(url, &known, false, connection);
  if (access(address_path(SYSTEM_URL), F_OK) == 0)
    return connect_to(SYSTEM_URL, &known, false, connection);
  return connect_to_own(&known, connection);
}

void heddle_disconnect(heddle_connection *connection) {
  if (!connection || forked)
    return;
  if (connection->receiver_started) {
    pthread_mutex_lock(&connection->lock);
    /* An unmap of a kept buffer must arrive, and hanging up at once could lose it. Over a network
     * the same goes for the bytes of a write. */
    if ((connection->pending_commands || (connection->remote && connection->welcome)) &&
        !connection->lost)
      request_sync(connection);
    receiver_recall(connection);
    pthread_mutex_unlock(&connection->lock);
    stream_close(connection->stream);
    pthread_join(connection->receiver, NULL);
  }
  objects_free_all(connection);
  stream_free(connection->stream);
  remote_free(connection->remote);
  descriptor_close(&connection->side_socket);
  bytes_free(&connection->inbox);
  bytes_free(&connection->outbox);
  bytes_free(&connection->sending);
  arena_free(&connection->arena);
  free(connection->url);
  pthread_cond_destroy(&connection->changed);
  pthread_cond_destroy(&connection->recalled);
  pthread_cond_destroy(&connection->drained);
  pthread_mutex_destroy(&connection->lock);
  free(connection);
}
