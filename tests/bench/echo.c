#include "echo.h"

#include "fatal.h"
#include "measure.h"
#include "tests/support/places.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 64 };

#define SERVE_NNG "--serve-nng-echo"
#define SERVE_SOCKET "--serve-socket-echo"

static void nng_check(int error) {
  if (error)
    fatal("nng echo: %s", nng_strerror(error));
}

static bool stream_move(void (*operation)(nng_stream *, nng_aio *), nng_stream *stream,
                        nng_aio *aio, void *message) {
  for (size_t done = 0; done < MESSAGE_BYTES; done += nng_aio_count(aio)) {
    nng_aio_set_iov(aio, 1, &(nng_iov){(char *)message + done, MESSAGE_BYTES - done});
    operation(stream, aio);
    nng_aio_wait(aio);
    if (nng_aio_result(aio))
      return false;
  }
  return true;
}

static bool socket_send(int socket, const void *message) {
  return send(socket, message, MESSAGE_BYTES, MSG_NOSIGNAL) == MESSAGE_BYTES;
}

static bool socket_receive(int socket, void *message) {
  return recv(socket, message, MESSAGE_BYTES, MSG_WAITALL) == MESSAGE_BYTES;
}

/* Answers from nng's own callbacks, with no thread of its own to wake: the fastest that nng can. */
struct nng_server {
  nng_stream *stream;
  nng_aio *aio;
  bool sending;
  char message[MESSAGE_BYTES];
};

static void nng_server_receive(struct nng_server *server) {
  server->sending = false;
  nng_aio_set_iov(server->aio, 1, &(nng_iov){server->message, MESSAGE_BYTES});
  nng_stream_recv(server->stream, server->aio);
}

static void nng_server_step(void *context) {
  struct nng_server *server = context;
  if (nng_aio_result(server->aio))
    return;
  if (server->sending) {
    nng_server_receive(server);
    return;
  }
  server->sending = true;
  nng_aio_set_iov(server->aio, 1, &(nng_iov){server->message, nng_aio_count(server->aio)});
  nng_stream_send(server->stream, server->aio);
}

/* Standard input is a socket to the parent: it says "ready" there, and ends when that closes. */
static void serve_nng(const char *url) {
  static struct nng_server server;
  nng_stream_listener *listener;
  nng_aio *accepting;
  nng_check(nng_stream_listener_alloc(&listener, url));
  nng_check(nng_stream_listener_listen(listener));
  nng_check(nng_aio_alloc(&accepting, NULL, NULL));
  nng_check(nng_aio_alloc(&server.aio, nng_server_step, &server));
  nng_stream_listener_accept(listener, accepting);
  char message[MESSAGE_BYTES] = "ready";
  socket_send(STDIN_FILENO, message);
  nng_aio_wait(accepting);
  nng_check(nng_aio_result(accepting));
  server.stream = nng_aio_get_output(accepting, 0);
  nng_server_receive(&server);
  socket_receive(STDIN_FILENO, message);
}

static void serve_socket(void) {
  char message[MESSAGE_BYTES];
  while (socket_receive(STDIN_FILENO, message))
    socket_send(STDIN_FILENO, message);
}

void echo_serve_if_asked(int argc, char **argv) {
  if (argc == 3 && strcmp(argv[1], SERVE_NNG) == 0)
    serve_nng(argv[2]);
  else if (argc == 2 && strcmp(argv[1], SERVE_SOCKET) == 0)
    serve_socket();
  else
    return;
  _exit(EXIT_SUCCESS);
}

static struct echo_server start_server(const char *role, const char *url) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    fatal("socketpair: %m");
  struct echo_server server = {.socket = ends[0]};
  const char *words[] = {"heddle-bench", role, url, NULL};
  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) ||
      posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO) ||
      posix_spawn(&server.pid, "/proc/self/exe", &actions, NULL, (char *const *)words, environ))
    fatal("cannot start an echo server");
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  return server;
}

static void stop_server(const struct echo_server *server) {
  close(server->socket);
  waitpid(server->pid, NULL, 0);
}

void echoes_start(struct echoes *echoes, const char *directory) {
  const struct path socket = path_join(directory, "echo.sock");
  const struct path url = path_join("ipc:/", socket.text);
  echoes->socket_server = start_server(SERVE_SOCKET, NULL);
  echoes->nng_server = start_server(SERVE_NNG, url.text);
  char ready[MESSAGE_BYTES];
  if (!socket_receive(echoes->nng_server.socket, ready))
    fatal("the nng echo server did not start");
  nng_check(nng_aio_alloc(&echoes->aio, NULL, NULL));
  nng_check(nng_stream_dialer_alloc(&echoes->dialer, url.text));
  nng_stream_dialer_dial(echoes->dialer, echoes->aio);
  nng_aio_wait(echoes->aio);
  nng_check(nng_aio_result(echoes->aio));
  echoes->stream = nng_aio_get_output(echoes->aio, 0);
}

void echoes_stop(struct echoes *echoes) {
  nng_stream_free(echoes->stream);
  nng_stream_dialer_free(echoes->dialer);
  nng_aio_free(echoes->aio);
  stop_server(&echoes->nng_server);
  stop_server(&echoes->socket_server);
}

double echo_over_nng(void *context) {
  const struct echoes *echoes = context;
  char message[MESSAGE_BYTES] = {0};
  double start = now();
  if (!stream_move(nng_stream_send, echoes->stream, echoes->aio, message) ||
      !stream_move(nng_stream_recv, echoes->stream, echoes->aio, message))
    fatal("the nng echo server went away");
  return now() - start;
}

double echo_over_socketpair(void *context) {
  const struct echoes *echoes = context;
  int socket = echoes->socket_server.socket;
  char message[MESSAGE_BYTES] = {0};
  double start = now();
  if (!socket_send(socket, message) || !socket_receive(socket, message))
    fatal("the socketpair echo server went away");
  return now() - start;
}
