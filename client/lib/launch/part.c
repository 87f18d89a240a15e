#include "client/lib/launch/part.h"

#include "client/common/saved_headers.h"
#include "client/lib/launch/bundled.h"
#include "proto/base/text.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024 };

/* Removes "." and "name/.." in place. */
static void normalise_path(char *path) {
  char *start = path + (*path == '/');
  char *fixed = start; /* what lies before this is "../", which cannot be taken back */
  char *out = start;
  for (const char *part = start; *part;) {
    size_t length = strcspn(part, "/");
    bool parent = length == 2 && strncmp(part, "..", 2) == 0;
    bool current = length == 0 || (length == 1 && *part == '.');
    const char *next = part + length + (part[length] == '/');
    if (parent && out > fixed) {
      for (out--; out > fixed && out[-1] != '/';)
        out--;
    } else if (!current && !(parent && start != path)) {
      size_t with_slash = (size_t)(next - part);
      memmove(out, part, with_slash);
      out += with_slash;
      fixed = parent ? out : fixed;
    }
    part = next;
  }
  *out = '\0';
}

static heddle_status too_large(const char *path) {
  return fail(HEDDLE_LIMIT, "with %s, the program and its headers pass the limit of %d MiB", path,
              MAX_SOURCE_BYTES >> 20);
}

static heddle_status add_file(struct sources *sources, struct part *part, const char *path,
                              const void *text, size_t length) {
  if (strlen(path) >= MAX_PATH_BYTES)
    return fail(HEDDLE_LIMIT, "the path %.60s... is longer than %d bytes", path, MAX_PATH_BYTES);
  if (part->message.n_files == MAX_SOURCE_FILES)
    return fail(HEDDLE_LIMIT, "with %s, the program has more than %d files", path,
                MAX_SOURCE_FILES);
  if (length > MAX_SOURCE_BYTES - sources->bytes)
    return too_large(path);
  Hd__File *file = arena_alloc(&sources->arena, sizeof *file);
  char *name = arena_string(&sources->arena, path);
  uint8_t *copy = arena_alloc(&sources->arena, length + 1);
  if (!file || !name || !copy)
    return fail_no_memory();
  normalise_path(name);
  if (length)
    memcpy(copy, text, length);
  hd__file__init(file);
  file->path = name;
  file->text = (ProtobufCBinaryData){length, copy};
  part->message.files[part->message.n_files++] = file;
  sources->bytes += length;
  return HEDDLE_OK;
}

static heddle_status read_all(int descriptor, const char *path, struct bytes *text) {
  for (;;) {
    uint8_t *room = bytes_reserve(text, READ_BYTES);
    if (!room)
      return fail_no_memory();
    ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, room, READ_BYTES));
    if (got <= 0)
      return got ? fail(HEDDLE_INVALID, "cannot read %s: %m", path) : HEDDLE_OK;
    text->end += (size_t)got;
    if (bytes_length(text) > MAX_SOURCE_BYTES)
      return too_large(path);
  }
}

/* `option` lives as long as the sources, or is NULL for lack of memory. */
static heddle_status append_option(struct sources *sources, Hd__Part *message, char *option) {
  char **options = arena_array(&sources->arena, message->n_options + 1, sizeof(char *));
  if (!options || !option)
    return fail_no_memory();
  memcpy(options, message->options, message->n_options * sizeof(char *));
  options[message->n_options++] = option;
  message->options = options;
  return HEDDLE_OK;
}

/* Notes which file on disk the part's last is. Only `#pragma once` can tell that it has been read
 * before by another path. */
static heddle_status note_identity(struct sources *sources, struct part *part,
                                   struct file_identity identity) {
  Hd__File **files = part->message.files;
  size_t last = part->message.n_files - 1;
  part->identities[last] = identity;
  for (size_t i = 0; identity.inode && i < last; i++)
    if (part->identities[i].inode == identity.inode &&
        part->identities[i].device == identity.device &&
        strstr((const char *)files[last]->text.data, "once"))
      return append_option(sources, &part->message,
                           arena_format(&sources->arena,
                                        SAME_FILE_OPTION "%s" SAME_FILE_SEPARATOR "%s",
                                        files[i]->path, files[last]->path));
  return HEDDLE_OK;
}

/* Reads the file at `path`, which the program knows as `name`. */
static heddle_status read_file(struct sources *sources, struct part *part, const char *path,
                               const char *name) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    heddle_status status = errno == ENOENT ? HEDDLE_NOT_FOUND : HEDDLE_INVALID;
    return fail(status, "cannot read %s: %m", path);
  }
  struct stat file = {0};
  fstat(descriptor, &file);
  struct bytes text = {0};
  heddle_status status = read_all(descriptor, path, &text);
  close(descriptor);
  if (!status)
    status = add_file(sources, part, name, bytes_front(&text), bytes_length(&text));
  bytes_free(&text);
  TRY(status);
  TRY(note_identity(sources, part, (struct file_identity){file.st_dev, file.st_ino}));
  const char *kept = arena_string(&sources->arena, path);
  sources->paths_read[sources->paths_read_count++] = kept;
  return kept ? HEDDLE_OK : fail_no_memory();
}

/* Sets `*found` if the header is in that directory, and adds it unless it has been added. */
static heddle_status try_directory(struct sources *sources, struct part *part,
                                   const char *directory, size_t length, const char *name,
                                   bool *found) {
  char path[PATH_MAX];
  char normal[PATH_MAX];
  if (snprintf(path, sizeof path, "%.*s%s%s", (int)length, directory, length ? "/" : "", name) >=
      PATH_MAX)
    return HEDDLE_OK;
  memcpy(normal, path, sizeof normal);
  normalise_path(normal);
  for (size_t i = 0; i < part->message.n_files && !*found; i++)
    *found = strcmp(part->message.files[i]->path, normal) == 0;

  if (*found || part->self_contained ||
      (part->header_directory && !saved_header_path(part->header_directory, normal, path)))
    return HEDDLE_OK;
  struct stat status;
  *found = stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, R_OK) == 0;
  return *found ? read_file(sources, part, path, normal) : HEDDLE_OK;
}

static heddle_status add_bundled(struct sources *sources, struct part *part, const char *name,
                                 const char *extension, const char *text) {
  const char *path = arena_format(&sources->arena, BUNDLED_DIRECTORY "/%s%s", name, extension);
  return path ? add_file(sources, part, path, text, strlen(text)) : fail_no_memory();
}

/* Their directory is searched last, and only by programs that use it. */
static heddle_status try_bundled_headers(struct sources *sources, struct part *part,
                                         const char *name) {
  const char *text = bundled_header(name);
  if (!text)
    return HEDDLE_OK;
  if (!part->has_bundled_header)
    TRY(append_option(sources, &part->message, "-I" BUNDLED_DIRECTORY));
  part->has_bundled_header = true;
  return add_bundled(sources, part, name, "", text);
}

/* Searches as a C compiler does. */
static heddle_status add_header(struct sources *sources, struct part *part, const char *includer,
                                const char *name, bool angled) {
  bool found = false;
  if (*name == '/')
    return try_directory(sources, part, "", 0, name, &found);
  if (!angled) {
    const char *slash = strrchr(includer, '/');
    TRY(try_directory(sources, part, includer, slash ? (size_t)(slash - includer) + 1 : 0, name,
                      &found));
  }
  for (size_t i = 0; i < part->message.n_options && !found; i++) {
    const char *option = part->message.options[i];
    if (option[1] == 'I')
      TRY(try_directory(sources, part, option + 2, strlen(option + 2), name, &found));
  }
  return found ? HEDDLE_OK : try_bundled_headers(sources, part, name);
}

/* Finds `include "name"` and `__has_include(<name>)` anywhere: a header too many does no harm. */
static heddle_status follow_includes(struct sources *sources, struct part *part,
                                     const Hd__File *file) {
  static const char keyword[] = "include";
  for (const char *at = (const char *)file->text.data; (at = strstr(at, keyword));) {
    at += strlen(keyword);
    at += strspn(at, " \t(");
    if (*at != '"' && *at != '<')
      continue;
    bool angled = *at++ == '<';
    size_t length = strcspn(at, angled ? ">\n" : "\"\n");
    char name[PATH_MAX];
    if (!length || length >= sizeof name)
      continue;
    memcpy(name, at, length);
    name[length] = '\0';
    at += length;
    TRY(add_header(sources, part, file->path, name, angled));
  }
  return HEDDLE_OK;
}

static bool is_in_name(char character) {
  return isalnum((unsigned char)character) || character == '_';
}

/* Programs that cannot rely on -I pass a directory as a macro, and make a string of the path:
 * `#include STRING(DIRECTORY/name.h)`. The daemon would report such headers as missing, but only
 * one for each compilation. `definition` is NAME=VALUE. */
static heddle_status follow_directory_macro(struct sources *sources, struct part *part,
                                            const Hd__File *file, const char *definition) {
  size_t length = strcspn(definition, "=(");
  if (definition[length] != '=')
    return HEDDLE_OK;
  const char *text = (const char *)file->text.data;
  const char *end = text + file->text.len;
  for (const char *at = text; (at = memmem(at, (size_t)(end - at), definition, length));) {
    bool is_whole = at == text || !is_in_name(at[-1]);
    at += length;
    char name[PATH_MAX];
    if (is_whole && *at == '/' &&
        snprintf(name, sizeof name, "%s%.*s", definition + length + 1,
                 (int)strcspn(at, ")>, \t\r\n"), at) < PATH_MAX)
      TRY(add_header(sources, part, file->path, name, false));
  }
  return HEDDLE_OK;
}

static heddle_status follow_includes_from(struct sources *sources, struct part *part,
                                          size_t first) {
  const Hd__Part *message = &part->message;
  for (size_t i = first; i < message->n_files; i++) {
    TRY(follow_includes(sources, part, message->files[i]));
    for (size_t at = 0; at < message->n_options; at++)
      if (message->options[at][1] == 'D')
        TRY(follow_directory_macro(sources, part, message->files[i], message->options[at] + 2));
  }
  return HEDDLE_OK;
}

static heddle_status add_options(struct sources *sources, struct part *part,
                                 const heddle_build_options *options) {
  Hd__Part *message = &part->message;
  if (options->option_count >= MAX_OPTIONS + (size_t)part->self_contained)
    return fail(HEDDLE_LIMIT, "a build takes fewer than %d options", MAX_OPTIONS);
  message->options = arena_array(&sources->arena, options->option_count + 1, sizeof(char *));
  if (!message->options)
    return fail_no_memory();
  if (options->header_count && !part->self_contained)
    message->options[message->n_options++] = "-I" MEMORY_HEADER_DIRECTORY;

  for (size_t i = 0; i < options->option_count; i++) {
    const char *word = options->options ? options->options[i] : NULL;
    if (!word)
      return fail(HEDDLE_INVALID, "build option %zu is NULL", i);
    const char *next = i + 1 < options->option_count ? options->options[i + 1] : NULL;
    const char *joint = next ? option_joint(word) : NULL;
    char *option = joint ? arena_format(&sources->arena, "%s%s%s", word, joint, next)
                         : arena_string(&sources->arena, word);
    i += joint != NULL;
    if (!option)
      return fail_no_memory();
    if (!option_allowed(option))
      return fail(HEDDLE_INVALID,
                  "'%.200s' is not a build option: use -DNAME[=VALUE], -UNAME, -IDIR, one of "
                  "OpenCL's options, or a vendor's that names no file",
                  option);
    message->options[message->n_options++] = option;
  }
  return HEDDLE_OK;
}

static heddle_status add_memory_headers(struct sources *sources, struct part *part,
                                        const heddle_build_options *options) {
  for (size_t i = 0; i < options->header_count; i++) {
    const heddle_header *header = options->headers ? &options->headers[i] : NULL;
    if (!header || !header->name || !header->text)
      return fail(HEDDLE_INVALID, "header %zu lacks its name or its text", i);
    const char *path =
        part->self_contained
            ? header->name
            : arena_format(&sources->arena, MEMORY_HEADER_DIRECTORY "/%s", header->name);
    TRY(path ? add_file(sources, part, path, header->text, strlen(header->text))
             : fail_no_memory());
  }
  return HEDDLE_OK;
}

static bool is_compiled(const char *path) {
  char magic[SELFMAG] = {0};
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return false;
  bool whole = TEMP_FAILURE_RETRY(read(descriptor, magic, SELFMAG)) == SELFMAG;
  close(descriptor);
  return whole && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* A file wins over a bundled kernel of its name. A directory does not, nor does a program, which is
 * often named after the kernel that it runs. */
static bool hides_bundled_kernel(const char *name) {
  struct stat file;
  if (stat(name, &file) < 0)
    return lstat(name, &file) == 0;
  return !S_ISDIR(file.st_mode) && !(S_ISREG(file.st_mode) && is_compiled(name));
}

static heddle_status read_program(struct sources *sources, struct part *part, const char *path) {
  const char *text = bundled_kernel(path);
  if (text && !hides_bundled_kernel(path))
    return add_bundled(sources, part, path, ".cl", text);
  /* Saved headers are placed as if the source lay in the working directory, as it once did. */
  heddle_status status =
      read_file(sources, part, path, part->header_directory ? basename(path) : path);
  if (status == HEDDLE_NOT_FOUND && !strchr(path, '/'))
    bundled_list_kernels();
  return status;
}

heddle_status part_gather(struct sources *sources, struct part *part,
                          const heddle_build_options *options) {
  hd__part__init(&part->message);
  part->self_contained = options->self_contained;
  part->message.files = arena_array(&sources->arena, MAX_SOURCE_FILES, sizeof(Hd__File *));
  part->identities = arena_array(&sources->arena, MAX_SOURCE_FILES, sizeof *part->identities);
  if (options->header_directory)
    part->header_directory = arena_string(&sources->arena, options->header_directory);
  if (!part->message.files || !part->identities ||
      !part->header_directory != !options->header_directory)
    return fail_no_memory();
  TRY(add_options(sources, part, options));

  bool named = options->path && *options->path;
  if (options->source)
    TRY(add_file(sources, part, named ? options->path : "source.cl", options->source,
                 strlen(options->source)));
  else if (named && !part->self_contained)
    TRY(read_program(sources, part, options->path));
  else
    return fail(HEDDLE_INVALID, "a build needs a `path` or a `source`");
  TRY(add_memory_headers(sources, part, options));
  for (size_t i = 0; i < part->message.n_options; i++) {
    const char *header = text_after(part->message.options[i], INCLUDE_OPTION);
    if (header)
      TRY(add_header(sources, part, "", header, false));
  }
  return follow_includes_from(sources, part, 0);
}

heddle_status part_add_missing(struct sources *sources, struct part *part,
                               const Hd__MissingHeader *missing, bool *added) {
  size_t before = part->message.n_files;
  TRY(add_header(sources, part, missing->includer, missing->name, missing->angled));
  *added = part->message.n_files > before;
  return follow_includes_from(sources, part, before);
}
