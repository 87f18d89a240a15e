/* Holds the files of one part of a program, as the client sent them.
 *
 * Each file is cleaned up, scanned for directives, and given a path in the virtual file system that
 * clang sees. Includes are resolved here by the same rules as clang's. A file that is not valid
 * source text is an error only if the program uses it. */
#pragma once

#include "daemon/compiler/frontend/scan.h"
#include "proto/program.pb-c.h"

struct source_file {
  const char *path;         /* as sent */
  const char *shown_path;   /* for diagnostics */
  const char *virtual_path; /* absolute */
  const char *text;         /* no byte order mark; lines end with '\n' alone */
  const struct directive *directives;
  const struct source_file *original; /* an earlier one that is the same file on disk, or NULL */
  const char *defect; /* if set, the error to show when the file is used; the text is then empty */
};

struct sources {
  struct arena *arena;
  struct source_file *files; /* the first is the program */
  size_t count;
  struct source_file command_line; /* -D, -U and -include, as directives */
  const char **include_dirs;       /* virtual */
  size_t include_dir_count;
  struct table names; /* every name used outside directives */
  struct table by_virtual_path;
};

/* Loads one part of the program, which has at least one file and outlives the result. */
void sources_load(struct sources *sources, struct arena *arena, const Hd__Source *program,
                  size_t part);
void sources_free(struct sources *sources);

/* These give NULL if there is no such file. */
const struct source_file *sources_at(const struct sources *sources, const char *virtual_path);
const struct source_file *sources_resolve(const struct sources *sources,
                                          const struct source_file *includer, const char *name,
                                          bool angled);

/* An error in clang's format, with the line that holds `offset` and a caret. */
char *source_error(struct arena *arena, const struct source_file *file, size_t offset,
                   const char *message);
