/* A file that appears whole or not at all: it is written under a temporary name beside its place,
 * then renamed. What cannot be replaced (a pipe, a device, stdout) is written in place. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct output_file {
  const char *path;
  char *target;    /* absolute, with links followed; NULL if it is written in place */
  char *temporary; /* from open to commit */
  FILE *standard;  /* stdout or stderr, if that is what the path names */
  FILE *stream;    /* from open to close */
  mode_t mode;
};

/* Checks that `path` can be written, and changes nothing. "-" is stdout. */
bool output_file_plan(struct output_file *file, const char *path);

/* Opening a FIFO waits for its reader. */
bool output_file_open(struct output_file *file);

/* Reports any write that failed since the open. */
bool output_file_close(struct output_file *file);
bool output_file_commit(struct output_file *file);

/* Removes what was not committed. */
void output_file_clear(struct output_file *file);
