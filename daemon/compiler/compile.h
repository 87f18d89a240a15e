/* Serves one request: probes, flattens and compiles each part, then links and reflects. */
#pragma once

#include "daemon/common/compiler.pb-c.h"
#include "proto/base/arena.h"

struct compile_host {
  const char *scratch; /* an absolute path */
  /* Runs a probe on the driver. The answer lasts until the request is served; NULL is a failure. */
  const Hd__ProbeAnswer *(*probe)(void *context, size_t part, char *source);
  void *context;
};

/* The result lives in `arena`. */
Hd__CompileResult compile(struct arena *arena, const struct compile_host *host,
                          const Hd__CompileRequest *request);
