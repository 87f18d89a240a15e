/* A client's sources, and the cache keys made from them. */
#pragma once

#include "daemon/cache/store.h"
#include "daemon/loop/problem.h"

struct source {
  size_t references;
  Hd__Source *message;
  struct key digest;
  struct arena arena;
};

/* Copies the message. NULL, with the problem set, if it passes a limit or has a forbidden option.
 */
struct source *source_create(const Hd__Source *message, struct problem *problem);
struct source *source_retain(struct source *source);
void source_drop(struct source *source);

/* The options that go to the driver, to be freed. */
char *source_driver_options(const struct source *source, bool argument_info);

/* A key for what `text` makes of the thing that `base` stands for. */
struct key key_extend(const struct key *base, const char *text);
