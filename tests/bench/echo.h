/* Round trips to other processes that do nothing but answer: what a launch's two hops must cost. */
#pragma once

#include <nng/nng.h>
#include <sys/types.h>

struct echo_server {
  pid_t pid;
  int socket; /* its standard input */
};

struct echoes {
  struct echo_server nng_server;
  struct echo_server socket_server;
  nng_stream_dialer *dialer;
  nng_stream *stream;
  nng_aio *aio;
};

/* The servers are this program again, and nng's socket goes in `directory`. */
void echoes_start(struct echoes *echoes, const char *directory);
void echoes_stop(struct echoes *echoes);

/* Contenders' samples, whose context is a struct echoes. */
double echo_over_nng(void *context);
double echo_over_socketpair(void *context);

/* For main() to call first: if the arguments are a server's, it serves and exits. */
void echo_serve_if_asked(int argc, char **argv);
