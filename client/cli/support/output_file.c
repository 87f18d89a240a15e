#include "support/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "proto/base/alloc.h"
#include "proto/transport/descriptors.h"
#include "support/failure.h"
#include "support/overwrite_guard.h"
#include "support/path.h"
#include "support/signals.h"

static bool cannot_write(const struct output_file *file, enum exit_status status, int error) {
  failure_set(status, "cannot write %s: %s", file->path, strerror(error));
  return false;
}

/* EINVAL comes from file systems that have nothing to sync. */
bool sync_contents(int descriptor) {
  return fsync(descriptor) == 0 || errno == EINVAL;
}

/* A directory that may be written but not read cannot be opened for this. */
bool sync_name(const char *path) {
  AUTO_FREE char *name = path_directory(path);
  AUTO(descriptor_close) int directory = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return directory >= 0 ? sync_contents(directory) : errno == EACCES;
}

/* ---- Planning -------------------------------------------------------------------------------- */

static bool is_open_as(int descriptor, const struct stat *status) {
  struct stat own;
  return fstat(descriptor, &own) == 0 && own.st_dev == status->st_dev &&
         own.st_ino == status->st_ino;
}

static bool plan_replacement(struct output_file *file, const char *buffer) {
  file->target = path_resolve(file->path);
  AUTO_FREE char *directory = file->target ? path_directory(file->target) : NULL;
  if (!directory || access(directory, W_OK | X_OK) != 0)
    return cannot_write(file, STATUS_BAD_INPUT, errno);
  file->guard = guard_output(file->path, buffer);
  return file->guard;
}

bool output_file_plan_buffer(struct output_file *file, const char *path, const char *buffer) {
  *file = (struct output_file){.path = path};
  if (strcmp(path, "-") == 0) {
    file->standard = stdout;
    return true;
  }
  struct stat status;
  if (stat(path, &status) != 0)
    return errno == ENOENT ? plan_replacement(file, buffer)
                           : cannot_write(file, STATUS_BAD_INPUT, errno);
  if (S_ISDIR(status.st_mode))
    return cannot_write(file, STATUS_BAD_INPUT, EISDIR);
  if (is_open_as(STDOUT_FILENO, &status) || is_open_as(STDERR_FILENO, &status)) {
    file->standard = is_open_as(STDOUT_FILENO, &status) ? stdout : stderr;
    return true;
  }
  if (access(path, W_OK) != 0)
    return cannot_write(file, STATUS_BAD_INPUT, errno);
  /* /dev/fd/N may lead to a file that has no name to replace. */
  return !S_ISREG(status.st_mode) || status.st_nlink == 0 || plan_replacement(file, buffer);
}

/* A file that is missing or empty has nothing to lose. */
static bool is_empty_or_starts_with(const char *path, const char *magic) {
  AUTO(descriptor_close) int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return errno == ENOENT;
  AUTO_FREE char *start = xalloc(strlen(magic) + 1, 1);
  return read(descriptor, start, strlen(magic)) == 0 || strcmp(start, magic) == 0;
}

bool output_file_plan_document(struct output_file *file, const char *path,
                               enum document_kind kind) {
  static const struct {
    const char *name, *extension, *magic;
  } kinds[] = {
      [DOCUMENT_JSON] = {"JSON", ".json", "{"}, [DOCUMENT_PNG] = {"PNG", ".png", "\x89PNG"}};
  if (!output_file_plan_buffer(file, path, NULL))
    return false;
  const char *extension = file->target ? strrchr(file->target, '.') : NULL;
  if (!file->target || (extension && strcasecmp(extension, kinds[kind].extension) == 0) ||
      is_empty_or_starts_with(file->target, kinds[kind].magic))
    return true;
  return REFUSE("%s is not a %s file, so it is not replaced by one\n"
                "name a new file after the option, such as out%s, or remove %s first",
                path, kinds[kind].name, kinds[kind].extension, path);
}

/* ---- Writing --------------------------------------------------------------------------------- */

static mode_t new_file_mode(void) {
  mode_t mask = umask(S_IRWXG | S_IRWXO);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

/* File systems without owners or permissions refuse these calls, and the data is as good there. */
static void inherit_access(struct output_file *file, int descriptor) {
  static const char acl_name[] = "system.posix_acl_access";
  struct stat old, new;
  if (stat(file->target, &old) != 0) {
    (void)fchmod(descriptor, new_file_mode());
    return;
  }
  file->has_other_owner = fchown(descriptor, old.st_uid, old.st_gid) != 0 &&
                          fstat(descriptor, &new) == 0 &&
                          (new.st_uid != old.st_uid || new.st_gid != old.st_gid);
  if (file->has_other_owner)
    return;
  AUTO_FREE char *acl = xalloc(XATTR_SIZE_MAX, 1);
  ssize_t acl_bytes = getxattr(file->target, acl_name, acl, XATTR_SIZE_MAX);
  (void)(acl_bytes > 0 ? fsetxattr(descriptor, acl_name, acl, (size_t)acl_bytes, 0)
                       : fremovexattr(descriptor, acl_name));
  (void)fchmod(descriptor, old.st_mode & ACCESSPERMS);
}

static int open_temporary(struct output_file *file) {
  AUTO_FREE char *directory = path_directory(file->target);
  AUTO_FREE char *name = xformat("%s/.heddle-XXXXXX", directory);
  signals_hold();
  int descriptor = mkostemp(name, O_CLOEXEC);
  if (descriptor < 0) {
    signals_release();
    return -1;
  }
  file->temporary = xstrdup(name);
  inherit_access(file, descriptor);
  return descriptor;
}

static void forget_temporary(struct output_file *file) {
  free(file->temporary);
  file->temporary = NULL;
  signals_release();
}

static void remove_temporary(struct output_file *file) {
  if (!file->temporary)
    return;
  unlink(file->temporary);
  forget_temporary(file);
}

static int open_descriptor(struct output_file *file) {
  if (file->target)
    return open_temporary(file);
  if (!file->standard)
    return open(file->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
  fflush(file->standard);
  return fcntl(file->standard == stdout ? stdout_descriptor() : STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
}

bool output_file_open(struct output_file *file) {
  if (file->guard && !guard_recheck(file->guard))
    return false;
  int descriptor = open_descriptor(file);
  if (descriptor < 0)
    return cannot_write(file, STATUS_FAILED, errno);
  file->writer = (struct writer){descriptor, .syncs = file->target != NULL, .interruptible = true};
  file->stream = writer_open(&file->writer);
  return true;
}

bool output_file_close(struct output_file *file) {
  fclose(file->stream);
  file->stream = NULL;
  int error = file->writer.error;
  if (!error && file->temporary && !sync_contents(file->writer.descriptor))
    error = errno;
  if (close(file->writer.descriptor) != 0 && !error)
    error = errno;
  if (error)
    remove_temporary(file);
  return !error || cannot_write(file, STATUS_FAILED, error);
}

/* Only root can give a file away, so another user's file keeps its owner by keeping its inode. The
 * space is reserved first, so that a full disk leaves the old contents. */
static bool copy_over_target(struct output_file *file) {
  AUTO(descriptor_close) int from = open(file->temporary, O_RDONLY | O_CLOEXEC);
  AUTO(descriptor_close) int to = open(file->target, O_WRONLY | O_CLOEXEC);
  off_t bytes = (off_t)file->writer.written;
  if (from < 0 || to < 0 ||
      (bytes && fallocate(to, FALLOC_FL_KEEP_SIZE, 0, bytes) != 0 && errno != EOPNOTSUPP))
    return cannot_write(file, STATUS_FAILED, errno);
  ssize_t sent = 1;
  while (sent > 0)
    sent = sendfile(to, from, NULL, (size_t)bytes);
  if (sent == 0 && ftruncate(to, bytes) == 0 && sync_contents(to))
    return true;
  cannot_write(file, STATUS_FAILED, errno);
  failure_add_line("it is partly overwritten; the whole output is in %s", file->temporary);
  forget_temporary(file);
  return false;
}

bool output_file_commit(struct output_file *file) {
  if (!file->temporary)
    return true;
  bool committed = file->has_other_owner
                       ? copy_over_target(file)
                       : (rename(file->temporary, file->target) == 0 && sync_name(file->target)) ||
                             cannot_write(file, STATUS_FAILED, errno);
  remove_temporary(file);
  return committed;
}

void output_file_clear(struct output_file *file) {
  if (file->stream) {
    fclose(file->stream);
    close(file->writer.descriptor);
  }
  remove_temporary(file);
  guard_release(file->guard);
  free(file->target);
  *file = (struct output_file){0};
}
