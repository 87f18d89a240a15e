/* A request is all that the command line says about one launch: the file and kernel, the build
 * options, the grid, the NAME=VALUE words and where the results go. `run`, `check`, `debug`, `info`
 * and `tune` all parse theirs here, into the option structs of the library. Parsing needs no
 * daemon, so a mistake in the options is found before one is started. */
#pragma once

#include <heddle.h>

#include "arguments/arguments.h"
#include "job/results.h"
#include "verb.h"

enum { MAX_LISTED_DEVICES = 256 };

#define REQUEST_SHORT_OPTIONS "D:U:I:"
extern const struct option request_options[];

/* It points into itself, so it must not move. */
struct request {
  heddle_build_options build;
  heddle_queue_options queue;
  heddle_launch_options launch;
  const char *kernel;
  const char *const *arguments; /* NAME=VALUE */
  size_t argument_count;
  uint64_t seed;
  struct table_options *tables; /* one for each argument that --table names */
  size_t table_count;
  struct results results;
  struct output_file trace; /* without --trace, its path is NULL */

  const char *extent_option;
  const char **build_words; /* of all parts, in order */
  size_t build_word_count;
  heddle_build_options *linked_parts; /* one for each --link */
  const heddle_build_options **linked;
  const char **link_options;
  const char **breakpoints;
  heddle_keep *keep;
  uint32_t device_ids[MAX_LISTED_DEVICES];
};

/* Checks all that can be checked without the kernel. Clear `*request` even if this fails. */
bool request_parse(const struct invocation *invocation, struct request *request);
void request_clear(struct request *request);

/* Makes and sets the buffers and images of parsed arguments, as the request's options say. */
bool request_load(const struct request *request, const struct session *session,
                  struct arguments *arguments);
