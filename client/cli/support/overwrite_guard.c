#include "support/overwrite_guard.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <utlist.h>

#include "proto/base/alloc.h"
#include "support/failure.h"
#include "support/path.h"

struct guarded_file {
  char *path;   /* as the user spelled it */
  char *role;   /* of an input */
  char *buffer; /* that it is read into or written from, or NULL */
  /* The file's inode; or, while it does not exist, its directory's and its name there. */
  dev_t device;
  ino_t inode;
  char *name;
  struct guarded_file *next;
};

static struct guarded_file *inputs;
static struct guarded_file *outputs;

static struct guarded_file *add(struct guarded_file **list, const char *path, const char *buffer) {
  struct guarded_file *file = xalloc(1, sizeof *file);
  file->path = xstrdup(path);
  file->buffer = buffer ? xstrdup(buffer) : NULL;
  struct stat status = {0};
  bool exists = stat(path, &status) == 0;
  AUTO_FREE char *resolved = exists ? NULL : path_resolve(path);
  AUTO_FREE char *directory = resolved ? path_directory(resolved) : NULL;
  bool has_directory = directory && stat(directory, &status) == 0;
  file->name = xstrdup(exists ? "" : has_directory ? strrchr(resolved, '/') : path);
  file->device = status.st_dev;
  file->inode = status.st_ino;
  LL_PREPEND(*list, file);
  return file;
}

static bool same_file(const struct guarded_file *a, const struct guarded_file *b) {
  return a->device == b->device && a->inode == b->inode && strcmp(a->name, b->name) == 0;
}

/* Several buffers may be read from one file, and any of them may then update it. */
static bool updates_own_file(const struct guarded_file *output) {
  const struct guarded_file *input;
  LL_FOREACH (inputs, input)
    if (output->buffer && input->buffer && same_file(input, output) &&
        strcmp(input->buffer, output->buffer) == 0)
      return true;
  return false;
}

static bool spares(const struct guarded_file *output, const struct guarded_file *input) {
  if (!same_file(input, output) || (input->buffer && updates_own_file(output)))
    return true;
  return REFUSE("writing %s would replace %s, %s\ngive the output a file of its own", output->path,
                input->role, input->path);
}

bool guard_recheck(const struct guarded_file *output) {
  const struct guarded_file *input;
  LL_FOREACH (inputs, input)
    if (!spares(output, input))
      return false;
  return true;
}

bool guard_input(const char *path, const char *role) {
  if (!path)
    return true;
  struct guarded_file *input = add(&inputs, path, NULL);
  input->role = xstrdup(role);
  const struct guarded_file *output;
  LL_FOREACH (outputs, output)
    if (!spares(output, input))
      return false;
  return true;
}

void guard_buffer_input(const char *path, const char *buffer) {
  add(&inputs, path, buffer)->role = xformat("the input of '%s'", buffer);
}

static bool is_only_output(const struct guarded_file *output) {
  for (const struct guarded_file *other = output->next; other; other = other->next)
    if (same_file(other, output))
      return REFUSE("%s would be written twice\ngive each output a file of its own", output->path);
  return true;
}

struct guarded_file *guard_output(const char *path, const char *buffer) {
  struct guarded_file *output = add(&outputs, path, buffer);
  if (is_only_output(output) && guard_recheck(output))
    return output;
  guard_release(output);
  return NULL;
}

void guard_release(struct guarded_file *output) {
  if (!output)
    return;
  LL_DELETE(outputs, output);
  free(output->path);
  free(output->buffer);
  free(output->name);
  free(output);
}
