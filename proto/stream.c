#include "proto/stream.h"

#include <nng/nng.h>
#include <stdlib.h>

enum { DIAL_TIMEOUT_MS = 10000 };

struct stream {
  nng_stream_dialer *dialer;
  nng_stream *connection;
  nng_aio *reading;
  nng_aio *writing;
};

struct listener {
  nng_stream_listener *socket;
  nng_aio *accepting;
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
  int error = stream ? nng_aio_alloc(&stream->reading, read.call, read.context) : NNG_ENOMEM;
  if (!error)
    error = nng_aio_alloc(&stream->writing, written.call, written.context);
  if (error) {
    stream_free(stream);
    return error;
  }
  nng_aio_set_timeout(stream->reading, NNG_DURATION_INFINITE);
  nng_aio_set_timeout(stream->writing, NNG_DURATION_INFINITE);
  *made = stream;
  return 0;
}

int stream_dial(const char *url, struct stream **dialled) {
  struct stream *stream;
  struct stream_callback none = {0};
  int error = stream_new(none, none, &stream);
  if (error)
    return error;

  nng_aio *dialling = NULL;
  error = nng_stream_dialer_alloc(&stream->dialer, url);
  if (!error)
    error = nng_aio_alloc(&dialling, NULL, NULL);
  if (!error) {
    nng_aio_set_timeout(dialling, DIAL_TIMEOUT_MS);
    nng_stream_dialer_dial(stream->dialer, dialling);
    nng_aio_wait(dialling);
    error = nng_aio_result(dialling);
  }
  if (error) {
    stream_free(stream);
  } else {
    stream->connection = nng_aio_get_output(dialling, 0);
    *dialled = stream;
  }
  nng_aio_free(dialling);
  return error;
}

void stream_start_read(struct stream *stream, void *data, size_t size) {
  nng_aio_set_iov(stream->reading, 1, &(nng_iov){.iov_buf = data, .iov_len = size});
  nng_stream_recv(stream->connection, stream->reading);
}

void stream_start_write(struct stream *stream, const void *data, size_t size) {
  nng_aio_set_iov(stream->writing, 1, &(nng_iov){.iov_buf = (void *)data, .iov_len = size});
  nng_stream_send(stream->connection, stream->writing);
}

static size_t finish(nng_aio *operation) {
  nng_aio_wait(operation);
  return nng_aio_result(operation) ? 0 : nng_aio_count(operation);
}

size_t stream_finish_read(struct stream *stream) {
  return finish(stream->reading);
}

size_t stream_finish_write(struct stream *stream) {
  return finish(stream->writing);
}

int stream_peer_uid(struct stream *stream, uid_t *uid) {
  uint64_t value;
  int error = nng_stream_get_uint64(stream->connection, NNG_OPT_IPC_PEER_UID, &value);
  if (!error)
    *uid = (uid_t)value;
  return error;
}

void stream_close(struct stream *stream) {
  if (stream->connection)
    nng_stream_close(stream->connection);
}

void stream_free(struct stream *stream) {
  if (!stream)
    return;
  stream_close(stream);
  nng_aio_stop(stream->reading);
  nng_aio_stop(stream->writing);
  nng_aio_free(stream->reading);
  nng_aio_free(stream->writing);
  nng_stream_free(stream->connection);
  nng_stream_dialer_free(stream->dialer);
  free(stream);
}

int listener_open(const char *url, mode_t permissions, struct stream_callback accepted,
                  struct listener **opened) {
  struct listener *listener = calloc(1, sizeof *listener);
  if (!listener)
    return NNG_ENOMEM;
  int error = nng_aio_alloc(&listener->accepting, accepted.call, accepted.context);
  if (!error)
    error = nng_stream_listener_alloc(&listener->socket, url);
  if (!error)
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
