/* Serves one compile request, by calling the compiler's layers in turn.
 *
 * A program has one or more parts, which are compiled apart and then linked. The driver builds the
 * user's own text, not clang's output, so each part is first flattened into a text with no includes
 * (frontend/). clang compiles that same text to IR, from which reflect/ describes the kernels. If
 * the request names a kernel, lower/ also makes its resumable form.
 *
 * A program that clang rejects still gets its flat text, since the driver may accept it. */
#pragma once

#include "daemon/common/compiler.pb-c.h"
#include "proto/base/arena.h"

struct compile_host {
  const char *scratch; /* an absolute path */
  /* Runs a probe on the driver. The answer lasts until the request is served; NULL is a failure. */
  const Hd__ProbeAnswer *(*probe)(void *context, size_t part, char *source);
  /* Takes the parts' flat texts as soon as they are known. May be NULL. */
  void (*flattened)(void *context, Hd__CompileResult *texts);
  void *context;
};

/* The result lives in `arena`. */
Hd__CompileResult compile(struct arena *arena, const struct compile_host *host,
                          const Hd__CompileRequest *request);
