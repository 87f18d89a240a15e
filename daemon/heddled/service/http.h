/* Just enough HTTP for a scraper or a probe: one GET or HEAD on each connection, served from the
 * loop. Connections, the size of a request and the time that it may take are all bounded. */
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

/* `address` is numeric: "127.0.0.1:PORT" or "[::1]:PORT". False with errno set. */
bool http_listen(const char *address, http_handler *handler);

/* Once a pass. */
void http_advance(void);
