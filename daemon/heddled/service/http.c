#include "daemon/heddled/service/http.h"

#include "daemon/heddled/loop/loop.h"
#include "proto/base/alloc.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <utlist.h>

enum { MAX_EXCHANGES = 32, MAX_REQUEST_BYTES = 8192 };
#define EXCHANGE_LIFE (5 * SECOND)
#define ACCEPT_PAUSE (100 * MILLISECOND)

struct exchange {
  struct event_source source;
  uint64_t expires_at;
  struct bytes response;
  size_t request_length;
  char request[MAX_REQUEST_BYTES + 1];
  struct exchange *prev, *next;
};

static struct event_source listener;
static http_handler *handle;
static uint64_t resume_at;         /* after a failure to accept; 0 otherwise */
static struct exchange *exchanges; /* oldest first */
static size_t exchange_count;

static void hang_up(struct exchange *exchange) {
  loop_close(&exchange->source);
  DL_DELETE(exchanges, exchange);
  exchange_count--;
  bytes_free(&exchange->response);
  free(exchange);
}

static bool has_ended(ssize_t transferred) {
  return transferred == 0 || (transferred < 0 && errno != EAGAIN && errno != EINTR);
}

/* Closing with input unread resets the connection, which could lose the response. */
static void discard_input(struct event_source *source) {
  struct exchange *exchange = CONTAINER_OF(source, struct exchange, source);
  if (has_ended(recv(source->descriptor, exchange->request, MAX_REQUEST_BYTES, 0)))
    hang_up(exchange);
}

static void write_response(struct event_source *source) {
  struct exchange *exchange = CONTAINER_OF(source, struct exchange, source);
  struct bytes *response = &exchange->response;
  ssize_t sent =
      send(source->descriptor, bytes_front(response), bytes_length(response), MSG_NOSIGNAL);
  if (has_ended(sent)) {
    hang_up(exchange);
    return;
  }
  bytes_consume(response, sent > 0 ? (size_t)sent : 0);
  if (bytes_length(response))
    return;
  shutdown(source->descriptor, SHUT_WR);
  source->ready = discard_input;
  loop_set_events(source, EPOLLIN);
}

static const char *phrase_of(enum http_status status) {
  switch (status) {
  case HTTP_OK:
    return "OK";
  case HTTP_BAD_REQUEST:
    return "Bad Request";
  case HTTP_NOT_FOUND:
    return "Not Found";
  case HTTP_METHOD_NOT_ALLOWED:
    return "Method Not Allowed";
  case HTTP_REQUEST_TOO_LARGE:
    return "Request Header Fields Too Large";
  default:
    return "Service Unavailable";
  }
}

static enum http_status dispatch(char *request, struct bytes *body) {
  char *line = strsep(&request, "\r\n");
  const char *method = strsep(&line, " ");
  char *target = strsep(&line, " ");
  if (!line || (strcmp(line, "HTTP/1.1") != 0 && strcmp(line, "HTTP/1.0") != 0))
    return HTTP_BAD_REQUEST;
  if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
    return HTTP_METHOD_NOT_ALLOWED;
  return handle(strsep(&target, "?"), body);
}

static void respond(struct exchange *exchange, bool complete) {
  bool head_only = strncmp(exchange->request, "HEAD ", strlen("HEAD ")) == 0;
  struct bytes body = {0};
  enum http_status status = complete ? dispatch(exchange->request, &body) : HTTP_REQUEST_TOO_LARGE;
  /* Prometheus takes the version for that of its text format. */
  AUTO_FREE char *head = xformat("HTTP/1.1 %d %s\r\n"
                                 "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                                 "Content-Length: %zu\r\n"
                                 "Allow: GET, HEAD\r\n"
                                 "Connection: close\r\n\r\n",
                                 status, phrase_of(status), bytes_length(&body));
  must_succeed(bytes_append(&exchange->response, head, strlen(head)));
  if (!head_only && bytes_length(&body))
    must_succeed(bytes_append(&exchange->response, bytes_front(&body), bytes_length(&body)));
  bytes_free(&body);
  exchange->source.ready = write_response;
  loop_set_events(&exchange->source, EPOLLOUT);
}

static void read_request(struct event_source *source) {
  struct exchange *exchange = CONTAINER_OF(source, struct exchange, source);
  ssize_t got = recv(source->descriptor, exchange->request + exchange->request_length,
                     MAX_REQUEST_BYTES - exchange->request_length, 0);
  if (has_ended(got)) {
    hang_up(exchange);
    return;
  }
  exchange->request_length += got > 0 ? (size_t)got : 0;
  bool complete = strstr(exchange->request, "\n\r\n") || strstr(exchange->request, "\n\n");
  if (complete || exchange->request_length == MAX_REQUEST_BYTES)
    respond(exchange, complete);
}

/* The oldest makes room, so that connections which blocker cannot shut out a probe. */
static void accept_one(struct event_source *source) {
  int socket = accept4(source->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (socket < 0) {
    if (errno != EAGAIN) {
      loop_set_events(source, 0);
      resume_at = loop_now + ACCEPT_PAUSE;
    }
    return;
  }
  if (exchange_count == MAX_EXCHANGES)
    hang_up(exchanges);
  struct exchange *exchange = xalloc(1, sizeof *exchange);
  exchange->source = (struct event_source){socket, read_request, 0};
  exchange->expires_at = loop_now + EXCHANGE_LIFE;
  DL_APPEND(exchanges, exchange);
  exchange_count++;
  loop_set_events(&exchange->source, EPOLLIN);
}

static struct addrinfo *parse_address(const char *address) {
  const char *colon = strrchr(address, ':');
  if (!colon)
    return NULL;
  int brackets = *address == '[';
  AUTO_FREE char *host = xformat("%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
  const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                 .ai_socktype = SOCK_STREAM};
  struct addrinfo *parsed;
  return getaddrinfo(host, colon + 1, &hints, &parsed) == 0 ? parsed : NULL;
}

bool http_listen(const char *address, http_handler *handler) {
  struct addrinfo *parsed = parse_address(address);
  if (!parsed) {
    errno = EINVAL;
    return false;
  }
  int descriptor = socket(parsed->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  bool listening = descriptor >= 0 &&
                   setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                   bind(descriptor, parsed->ai_addr, parsed->ai_addrlen) == 0 &&
                   listen(descriptor, SOMAXCONN) == 0;
  int error = errno;
  freeaddrinfo(parsed);
  listener = (struct event_source){descriptor, accept_one, 0};
  handle = handler;
  if (listening)
    loop_set_events(&listener, EPOLLIN);
  else
    loop_close(&listener);
  errno = error;
  return listening;
}

void http_advance(void) {
  struct exchange *exchange;
  struct exchange *next;
  DL_FOREACH_SAFE (exchanges, exchange, next)
    if (loop_due(exchange->expires_at))
      hang_up(exchange);
  if (resume_at && loop_due(resume_at)) {
    resume_at = 0;
    loop_set_events(&listener, EPOLLIN);
  }
}
