#include "support/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/alloc.h"
#include "support/failure.h"

enum { MAX_LINKS = 40 };

static bool cannot_write(const struct output_file *file, enum exit_status status, int error) {
  failure_set(status, "cannot write %s: %s", file->path, strerror(error));
  return false;
}

static bool is_stream(FILE *stream, const struct stat *status) {
  struct stat own;
  return fstat(fileno(stream), &own) == 0 && own.st_dev == status->st_dev &&
         own.st_ino == status->st_ino;
}

static char *directory_of(const char *path) {
  AUTO_FREE char *copy = xstrdup(path);
  return xstrdup(dirname(copy));
}

/* realpath() would refuse a link to a file that does not exist yet. */
static char *follow_links(const char *path) {
  char *current = xstrdup(path);
  for (int links = 0; links < MAX_LINKS; links++) {
    char target[PATH_MAX] = {0};
    if (readlink(current, target, sizeof target - 1) < 0)
      break;
    AUTO_FREE char *directory = directory_of(current);
    free(current);
    current = target[0] == '/' ? xstrdup(target) : xformat("%s/%s", directory, target);
  }
  return current;
}

static bool plan_replacement(struct output_file *file) {
  AUTO_FREE char *followed = follow_links(file->path);
  const char *slash = strrchr(followed, '/');
  const char *name = slash ? slash + 1 : followed;
  if (!*name)
    return cannot_write(file, STATUS_BAD_INPUT, slash ? EISDIR : ENOENT);
  AUTO_FREE char *relative = directory_of(followed);
  AUTO_FREE char *directory = realpath(relative, NULL);
  if (!directory || access(directory, W_OK | X_OK) != 0)
    return cannot_write(file, STATUS_BAD_INPUT, errno);
  file->target = xformat("%s/%s", directory, name);
  return true;
}

static mode_t new_file_mode(void) {
  mode_t mask = umask(S_IRWXG | S_IRWXO);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

bool output_file_plan(struct output_file *file, const char *path) {
  *file = (struct output_file){.path = path};
  if (strcmp(path, "-") == 0) {
    file->standard = stdout;
    return true;
  }
  struct stat status;
  if (stat(path, &status) != 0) {
    if (errno != ENOENT)
      return cannot_write(file, STATUS_BAD_INPUT, errno);
    file->mode = new_file_mode();
    return plan_replacement(file);
  }
  if (S_ISDIR(status.st_mode))
    return cannot_write(file, STATUS_BAD_INPUT, EISDIR);
  if (is_stream(stdout, &status) || is_stream(stderr, &status)) {
    file->standard = is_stream(stdout, &status) ? stdout : stderr;
    return true;
  }
  if (access(path, W_OK) != 0)
    return cannot_write(file, STATUS_BAD_INPUT, errno);
  file->mode = status.st_mode & ACCESSPERMS;
  return !S_ISREG(status.st_mode) || plan_replacement(file);
}

static bool open_temporary(struct output_file *file) {
  AUTO_FREE char *directory = directory_of(file->target);
  AUTO_FREE char *name = xformat("%s/.heddle-XXXXXX", directory);
  int descriptor = mkostemp(name, O_CLOEXEC);
  if (descriptor < 0)
    return false;
  file->temporary = xstrdup(name);
  file->stream = must(fdopen(descriptor, "w"));
  /* File systems without permissions refuse this, and the data is as good there. */
  (void)fchmod(descriptor, file->mode);
  return true;
}

bool output_file_open(struct output_file *file) {
  if (file->target)
    return open_temporary(file) || cannot_write(file, STATUS_FAILED, errno);
  file->stream = file->standard ? file->standard : fopen(file->path, "we");
  return file->stream || cannot_write(file, STATUS_FAILED, errno);
}

bool output_file_close(struct output_file *file) {
  FILE *stream = file->stream;
  file->stream = NULL;
  bool written = fflush(stream) == 0 && !ferror(stream);
  int error = errno;
  if (!file->standard && fclose(stream) != 0 && written)
    return cannot_write(file, STATUS_FAILED, errno);
  return written || cannot_write(file, STATUS_FAILED, error);
}

bool output_file_commit(struct output_file *file) {
  if (file->temporary && rename(file->temporary, file->target) != 0)
    return cannot_write(file, STATUS_FAILED, errno);
  free(file->temporary);
  file->temporary = NULL;
  return true;
}

void output_file_clear(struct output_file *file) {
  if (file->stream && !file->standard)
    fclose(file->stream);
  if (file->temporary)
    unlink(file->temporary);
  free(file->temporary);
  free(file->target);
  *file = (struct output_file){0};
}
