#include "proto/transport/stream.h"

#include "proto/base/clock.h"
#include "proto/transport/address.h"

#include <arpa/inet.h>
#include <nng/nng.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct operation {
  nng_aio *aio;
  bool started;
};

struct stream {
  nng_stream_dialer *dialer;
  nng_stream *connection;
  struct operation reading;
  struct operation writing;
  struct operation trying; /* has no callback */
  /* nng never finishes an operation that is started on a closed stream, so none is. */
  pthread_rwlock_t closing;
  bool closed;
};

struct listener {
  nng_stream_listener *socket;
  nng_aio *accepting;
  bool remote;
};

const char *stream_error(int error) {
  return nng_strerror(error);
}

bool stream_error_is_absence(int error) {
  return error == NNG_ECONNREFUSED || error == NNG_ENOENT;
}

static int stream_new(struct stream_callback read, struct stream_callback written,
                      struct stream **made) {
  struct stream *stream = calloc(1, sizeof *stream);
  if (!stream)
    return NNG_ENOMEM;
  pthread_rwlock_init(&stream->closing, NULL);
  int error = nng_aio_alloc(&stream->reading.aio, read.call, read.context);
  if (!error)
    error = nng_aio_alloc(&stream->writing.aio, written.call, written.context);
  if (!error)
    error = nng_aio_alloc(&stream->trying.aio, NULL, NULL);
  if (error) {
    stream_free(stream);
    return error;
  }
  nng_aio_set_timeout(stream->trying.aio, NNG_DURATION_INFINITE);
  nng_aio_set_timeout(stream->reading.aio, NNG_DURATION_INFINITE);
  nng_aio_set_timeout(stream->writing.aio, NNG_DURATION_INFINITE);
  *made = stream;
  return 0;
}

static const char *transport_url(const char *url) {
  return address_is_remote(url) ? url + strlen("tls+") : url;
}

/* Frames are batched already, and a peer that vanishes must be noticed in the end. */
static void tune_tcp(nng_stream *connection) {
  nng_stream_set_bool(connection, NNG_OPT_TCP_NODELAY, true);
  nng_stream_set_bool(connection, NNG_OPT_TCP_KEEPALIVE, true);
}

/* At least 1, since nng gives 0 and negative durations other meanings. */
static nng_duration milliseconds_until(uint64_t deadline_ns) {
  uint64_t now = clock_now();
  return (nng_duration)((deadline_ns > now ? deadline_ns - now : 0) / MILLISECOND + 1);
}

int stream_dial(const char *url, uint64_t deadline_ns, struct stream **dialled) {
  struct stream *stream;
  struct stream_callback none = {0};
  int error = stream_new(none, none, &stream);
  if (error)
    return error;

  nng_aio *dialling = NULL;
  error = nng_stream_dialer_alloc(&stream->dialer, transport_url(url));
  if (!error)
    error = nng_aio_alloc(&dialling, NULL, NULL);
  if (!error) {
    nng_aio_set_timeout(dialling, milliseconds_until(deadline_ns));
    nng_stream_dialer_dial(stream->dialer, dialling);
    nng_aio_wait(dialling);
    error = nng_aio_result(dialling);
  }
  if (error) {
    stream_free(stream);
  } else {
    stream->connection = nng_aio_get_output(dialling, 0);
    if (address_is_remote(url))
      tune_tcp(stream->connection);
    *dialled = stream;
  }
  nng_aio_free(dialling);
  return error;
}

static void start(struct stream *stream, struct operation *operation, nng_iov part,
                  void (*begin)(nng_stream *, nng_aio *)) {
  pthread_rwlock_rdlock(&stream->closing);
  operation->started = !stream->closed;
  nng_aio_set_iov(operation->aio, 1, &part);
  if (operation->started)
    begin(stream->connection, operation->aio);
  pthread_rwlock_unlock(&stream->closing);
}

void stream_start_read(struct stream *stream, void *data, size_t size) {
  start(stream, &stream->reading, (nng_iov){data, size}, nng_stream_recv);
}

void stream_start_write(struct stream *stream, const void *data, size_t size) {
  start(stream, &stream->writing, (nng_iov){(void *)data, size}, nng_stream_send);
}

static size_t finish(const struct operation *operation) {
  nng_aio_wait(operation->aio);
  return !operation->started || nng_aio_result(operation->aio) ? 0 : nng_aio_count(operation->aio);
}

size_t stream_finish_read(struct stream *stream) {
  return finish(&stream->reading);
}

size_t stream_finish_write(struct stream *stream) {
  return finish(&stream->writing);
}

/* nng tries an operation before it queues it, so cancelling at once leaves only what needed no
 * wait. A zero timeout would not even try. */
static size_t try_now(struct stream *stream, nng_iov part, void (*begin)(nng_stream *, nng_aio *)) {
  start(stream, &stream->trying, part, begin);
  nng_aio_cancel(stream->trying.aio);
  return finish(&stream->trying);
}

size_t stream_try_read(struct stream *stream, void *data, size_t size) {
  return try_now(stream, (nng_iov){data, size}, nng_stream_recv);
}

size_t stream_try_write(struct stream *stream, const void *data, size_t size) {
  return try_now(stream, (nng_iov){(void *)data, size}, nng_stream_send);
}

size_t stream_read_until(struct stream *stream, void *data, size_t size, uint64_t deadline_ns) {
  if (clock_now() >= deadline_ns)
    return 0;
  nng_aio_set_timeout(stream->reading.aio, milliseconds_until(deadline_ns));
  stream_start_read(stream, data, size);
  size_t received = stream_finish_read(stream);
  nng_aio_set_timeout(stream->reading.aio, NNG_DURATION_INFINITE);
  return received;
}

void stream_peer_name(struct stream *stream, char name[STREAM_PEER_BYTES]) {
  static const char unknown[] = "an unknown address";
  nng_sockaddr peer;
  if (nng_stream_get_addr(stream->connection, NNG_OPT_REMADDR, &peer))
    memcpy(name, unknown, sizeof unknown);
  else if (peer.s_family == NNG_AF_INET)
    inet_ntop(AF_INET, &peer.s_in.sa_addr, name, STREAM_PEER_BYTES);
  else
    inet_ntop(AF_INET6, peer.s_in6.sa_addr, name, STREAM_PEER_BYTES);
}

int stream_peer_uid(struct stream *stream, uid_t *uid) {
  uint64_t value;
  int error = nng_stream_get_uint64(stream->connection, NNG_OPT_IPC_PEER_UID, &value);
  if (!error)
    *uid = (uid_t)value;
  return error;
}

void stream_close(struct stream *stream) {
  pthread_rwlock_wrlock(&stream->closing);
  stream->closed = true;
  if (stream->connection)
    nng_stream_close(stream->connection);
  pthread_rwlock_unlock(&stream->closing);
}

#ifdef __SANITIZE_THREAD__
void AnnotateIgnoreReadsBegin(const char *file, int line);
void AnnotateIgnoreReadsEnd(const char *file, int line);
#else
#define AnnotateIgnoreReadsBegin(file, line)
#define AnnotateIgnoreReadsEnd(file, line)
#endif

/* nng's reaping thread may drop the last reference, with an atomic that ThreadSanitizer cannot see.
 */
static void free_dialer(nng_stream_dialer *dialer) {
  AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
  nng_stream_dialer_free(dialer);
  AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
}

void stream_free(struct stream *stream) {
  if (!stream)
    return;
  stream_close(stream);
  nng_aio_stop(stream->reading.aio);
  nng_aio_stop(stream->writing.aio);
  nng_aio_free(stream->reading.aio);
  nng_aio_free(stream->writing.aio);
  nng_aio_free(stream->trying.aio);
  free_dialer(stream->dialer);
  nng_stream_free(stream->connection);
  pthread_rwlock_destroy(&stream->closing);
  free(stream);
}

int listener_open(const char *url, mode_t permissions, struct stream_callback accepted,
                  struct listener **opened) {
  struct listener *listener = calloc(1, sizeof *listener);
  if (!listener)
    return NNG_ENOMEM;
  listener->remote = address_is_remote(url);
  int error = nng_aio_alloc(&listener->accepting, accepted.call, accepted.context);
  if (!error)
    error = nng_stream_listener_alloc(&listener->socket, transport_url(url));
  if (!error && !listener->remote)
    error =
        nng_stream_listener_set_int(listener->socket, NNG_OPT_IPC_PERMISSIONS, (int)permissions);
  if (!error)
    error = nng_stream_listener_listen(listener->socket);
  if (error) {
    listener_free(listener);
    return error;
  }
  nng_aio_set_timeout(listener->accepting, NNG_DURATION_INFINITE);
  *opened = listener;
  return 0;
}

void listener_start_accept(struct listener *listener) {
  nng_stream_listener_accept(listener->socket, listener->accepting);
}

int listener_finish_accept(struct listener *listener, struct stream_callback read,
                           struct stream_callback written, struct stream **stream) {
  nng_aio_wait(listener->accepting);
  int error = nng_aio_result(listener->accepting);
  if (error)
    return error;
  nng_stream *connection = nng_aio_get_output(listener->accepting, 0);
  if (listener->remote)
    tune_tcp(connection);
  error = stream_new(read, written, stream);
  if (error)
    nng_stream_free(connection);
  else
    (*stream)->connection = connection;
  return error;
}

void listener_free(struct listener *listener) {
  if (!listener)
    return;
  if (listener->socket)
    nng_stream_listener_close(listener->socket);
  nng_aio_stop(listener->accepting);
  nng_aio_free(listener->accepting);
  nng_stream_listener_free(listener->socket);
  free(listener);
}
