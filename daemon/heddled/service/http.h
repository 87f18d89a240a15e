/* A minimal HTTP server for metrics and health checks. It answers one GET or HEAD on each
 * connection, from the loop, and never blocks. The number of connections, the size of a request and
 * the time that it may take are all bounded, so a stalled peer costs the daemon little. */
#pragma once

#include "proto/base/bytes.h"

enum http_status {
  HTTP_OK = 200,
  HTTP_BAD_REQUEST = 400,
  HTTP_NOT_FOUND = 404,
  HTTP_METHOD_NOT_ALLOWED = 405,
  HTTP_REQUEST_TOO_LARGE = 431,
  HTTP_UNAVAILABLE = 503,
};

/* Appends plain text to `body`. The path has lost its query. */
typedef enum http_status http_handler(const char *path, struct bytes *body);

/* `address` is numeric: "127.0.0.1:PORT" or "[::1]:PORT". On failure it returns false and sets
 * errno. */
bool http_listen(const char *address, http_handler *handler);

/* Call it once a pass. */
void http_advance(void);
