/* A program's sources and options, as a client sent them. A `struct source` has been checked
 * against the limits, never changes, and is shared by the builds that are made from it.
 *
 * It has two hashes. The *digest* covers all that could change a build, and is the root of its
 * cache keys. The *fingerprint* is looser, and names the program in stored tuning results. */
#pragma once

#include "daemon/common/problem.h"
#include "daemon/heddled/cache/store.h"

struct source {
  size_t references;
  Hd__Source *message;
  struct key digest;
  struct key object_digest; /* that it would have if it were only compiled, and not linked */
  struct arena arena;
};

/* Copies the message. Returns NULL, with the problem set, if it passes a limit or has a forbidden
 * option. */
struct source *source_create(const Hd__Source *message, struct problem *problem);
struct source *source_retain(struct source *source);
void source_drop(struct source *source);

/* The file that the user means by `name`, which may be the end of its path. Returns NULL, with the
 * problem set, if there is none or more than one. */
const Hd__File *source_find_file(const struct source *source, const char *name,
                                 struct problem *problem);

/* Returns the name of the program in tuning results: a hash of its texts and options, less those
 * that name one of the `macros`. Paths and the order of unrelated options play no part. It is
 * stored, so it must not change from one version to the next. */
struct key_text source_fingerprint(const struct source *source, char *const *macros, size_t count);

/* Derives a key for something that is made from what `base` stands for, in the way that `text`
 * says. */
struct key key_extend(const struct key *base, const char *text);
