/* An output file that appears complete or not at all. It is written under a temporary name beside
 * its place, synced, and then renamed. It keeps the owner, group and permissions of the file that
 * it replaces, and it never replaces one of the command's inputs or other outputs
 * (overwrite_guard.h). What cannot be replaced (a pipe, a device, stdout) is written in place.
 *
 * Plan a file before the job runs, so that a bad path costs no work. Then open it, write to its
 * stream, close it and commit it.
 *
 * Signals that would end the command are held back while a temporary file exists. One of them makes
 * the write fail, and takes effect once the temporary file is removed. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "support/writer.h"

/* It must not move between open and close. */
struct output_file {
  const char *path;
  char *target;    /* absolute, with links followed; NULL if it is written in place */
  char *temporary; /* from open to commit */
  FILE *standard;  /* stdout or stderr, if that is what the path names */
  FILE *stream;    /* from open to close */
  struct guarded_file *guard;
  struct writer writer;
  bool has_other_owner; /* the temporary file could not be given the target's owner and group */
};

enum document_kind { DOCUMENT_JSON, DOCUMENT_PNG };

/* These check that `path` can be written, and change nothing. "-" is stdout. Clear `*file` even if
 * they fail.
 *
 * A document may have any name, so an option that is mistaken for a flag takes the next word, often
 * a kernel's source, as its file. A document therefore replaces only an empty file or one that is
 * of its kind, by extension or by contents. */
bool output_file_plan_document(struct output_file *file, const char *path, enum document_kind kind);
bool output_file_plan_buffer(struct output_file *file, const char *path, const char *buffer);

/* Opening a FIFO waits for its reader. */
bool output_file_open(struct output_file *file);

/* Reports any write that failed since the open. */
bool output_file_close(struct output_file *file);
bool output_file_commit(struct output_file *file);

/* Removes what was not committed. */
void output_file_clear(struct output_file *file);

/* Makes a file's contents, or the name of a new file, survive a power cut. They set errno. */
bool sync_contents(int descriptor);
bool sync_name(const char *path);
