#include "daemon/heddled/service/monitor.h"

#include "daemon/heddled/config/config.h"
#include "daemon/heddled/loop/log.h"
#include "daemon/heddled/service/http.h"
#include "daemon/heddled/service/lifetime.h"
#include "daemon/heddled/service/metrics.h"
#include "proto/base/alloc.h"

#include <string.h>

static enum http_status say(struct bytes *body, enum http_status status, const char *line) {
  AUTO_FREE char *printable = xstrdup(line);
  log_make_printable(printable);
  must_succeed(bytes_append(body, printable, strlen(printable)) && bytes_append(body, "\n", 1));
  return status;
}

static enum http_status serve_page(const char *path, struct bytes *body) {
  if (strcmp(path, "/metrics") == 0) {
    metrics_write(body);
    return HTTP_OK;
  }
  if (strcmp(path, "/livez") == 0)
    return say(body, HTTP_OK, "live");
  if (strcmp(path, "/readyz") == 0) {
    const char *why_not = lifetime_why_unready();
    return why_not ? say(body, HTTP_UNAVAILABLE, why_not) : say(body, HTTP_OK, "ready");
  }
  return say(body, HTTP_NOT_FOUND, "the pages are /metrics, /livez and /readyz");
}

void monitor_start(void) {
  if (config.metrics && !http_listen(config.metrics, serve_page))
    log_fatal("cannot serve metrics at %s: %m", config.metrics);
}
