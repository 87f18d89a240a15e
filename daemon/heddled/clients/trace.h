/* A timeline of what one connection's commands did on the devices, kept only if the client asked
 * for it. Each traced operation that succeeds adds a span, until the client collects them. Spans
 * past MAX_SPANS are only counted. */
#pragma once

#include "proto/base/arena.h"
#include "proto/heddle.pb-c.h"

enum { MAX_SPANS = 100000 };

struct trace {
  size_t references;
  struct arena arena;
  Hd__Trace spans;
};

/* Whose work an operation is. Without a trace, nothing is recorded. */
struct trace_tag {
  struct trace *trace;
  uint64_t job;
};

struct trace *trace_create(void);
struct trace *trace_retain(struct trace *trace);
void trace_drop(struct trace *trace);
void trace_add(struct trace *trace, const Hd__Span *span);
void trace_clear(struct trace *trace);
