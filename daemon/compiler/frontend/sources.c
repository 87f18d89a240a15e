/* Absolute paths keep their place in the virtual file system. Relative ones start at a made-up
 * working directory, deep enough that their leading ".." never reach the root. */
#include "daemon/compiler/frontend/sources.h"

#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "proto/messages/rules.h"
#include "proto/messages/source.h"

#include <sys/param.h>

#define MEMORY_PREFIX "<memory>/"
#define UTF8_MARK "\xef\xbb\xbf"

/* Keeps an #include that climbs past every file sent from finding an absolute one. */
enum { SPARE_LEVELS = 16 };

/* `path` as seen from the absolute `directory`, without ".", ".." and repeated slashes. */
static char *join(struct arena *arena, const char *directory, const char *path) {
  AUTO_FREE char *full = xformat("%s/%s", *path == '/' ? "" : directory, path);
  char *joined = must(arena_alloc(arena, strlen(full) + 2));
  char *end = joined;
  char *rest;
  for (char *part = strtok_r(full, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
    if (equal(part, "..")) {
      end = end == joined ? joined : strrchr(joined, '/');
      *end = '\0';
    } else if (!equal(part, ".")) {
      *end++ = '/';
      end = stpcpy(end, part);
    }
  }
  if (end == joined)
    *end = '/';
  return joined;
}

static char *working_directory(struct arena *arena, const Hd__Part *source) {
  size_t deepest = 0;
  for (size_t i = 0; i < source->n_files; i++) {
    size_t levels = 0;
    for (const char *path = source->files[i]->path; starts_with(path, "../"); path += 3)
      levels++;
    deepest = levels > deepest ? levels : deepest;
  }
  struct bytes directory = {0};
  for (size_t level = 0; level < deepest + SPARE_LEVELS; level++)
    text_add(&directory, "/<cwd>");
  return text_finish(&directory, arena);
}

static char *plain_lines(struct arena *arena, ProtobufCBinaryData raw) {
  char *text = text_slice(arena, (const char *)raw.data, raw.len);
  char *end = text;
  for (size_t i = starts_with(text, UTF8_MARK) ? strlen(UTF8_MARK) : 0; i < raw.len; i++) {
    if (text[i] != '\r')
      *end++ = text[i];
    else if (text[i + 1] != '\n')
      *end++ = '\n';
  }
  *end = '\0';
  return text;
}

static bool looks_like_utf16(ProtobufCBinaryData raw) {
  if (raw.len < 4)
    return false;
  const uint8_t *data = raw.data;
  return memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0 ||
         (data[0] && !data[1] && data[2] && !data[3]) ||
         (!data[0] && data[1] && !data[2] && data[3]);
}

static void load_text(struct sources *sources, struct source_file *file, ProtobufCBinaryData raw) {
  struct arena *arena = sources->arena;
  file->text = plain_lines(arena, raw);
  struct scan scan = scan_text(arena, file->text, &sources->names);
  if (looks_like_utf16(raw))
    file->defect = must(arena_format(
        arena, "%s: error: the file is encoded as UTF-16; save it as UTF-8\n", file->shown_path));
  else if (raw.data && memchr(raw.data, '\0', raw.len))
    file->defect = source_error(arena, file, strlen(file->text),
                                "the file holds a NUL byte, so it is not OpenCL C source text");
  else if (scan.open_comment)
    file->defect = source_error(arena, file, (size_t)(scan.open_comment - file->text),
                                "unterminated /* comment");

  if (file->defect)
    file->text = "";
  else
    file->directives = scan.directives;
}

/* As in clang, a definition ends at its first newline. The blank line ends one whose last
 * character is a backslash. */
static void write_macro_option(struct bytes *text, const char *option) {
  const char *name = option + 2;
  int length = (int)strcspn(name, "\r\n");
  int name_length = (int)strcspn(name, "=\r\n");
  if (option[1] == 'U')
    text_format(text, "#undef %.*s\n", length, name);
  else if (name_length == length)
    text_format(text, "#define %.*s 1\n", length, name);
  else
    text_format(text, "#define %.*s %.*s\n", name_length, name, length - name_length - 1,
                name + name_length + 1);
  if (memchr(name, '\\', (size_t)length) || strstr(name, "?\?/"))
    text_add(text, "\n");
}

static struct source_file *find_in(const struct sources *sources, const char *directory,
                                   const char *name) {
  struct source_file **file =
      table_find_name(&sources->by_virtual_path, join(sources->arena, directory, name));
  return file ? *file : NULL;
}

/* `paths` is the value of a SAME_FILE_OPTION. It is ignored if either file is gone, or if they now
 * differ, as they may in a capture that has been edited. */
static void note_same_file(struct sources *sources, const char *cwd, const char *paths) {
  const char *separator = strstr(paths, SAME_FILE_SEPARATOR);
  if (!separator)
    return;
  struct source_file *a =
      find_in(sources, cwd, text_slice(sources->arena, paths, (size_t)(separator - paths)));
  struct source_file *b = find_in(sources, cwd, separator + strlen(SAME_FILE_SEPARATOR));
  if (a && b && a != b && equal(a->text, b->text))
    MAX(a, b)->original = MIN(a, b);
}

static void load_options(struct sources *sources, const Hd__Part *source, const char *cwd) {
  sources->include_dirs = must(arena_array(sources->arena, source->n_options + 1, sizeof(char *)));
  struct bytes text = {0};
  for (size_t i = 0; i < source->n_options; i++) {
    const char *option = source->options[i];
    if (starts_with(option, "-I"))
      sources->include_dirs[sources->include_dir_count++] = join(sources->arena, cwd, option + 2);
    else if (matches(option, "-D* -U*"))
      write_macro_option(&text, option);
    else if (starts_with(option, SAME_FILE_OPTION))
      note_same_file(sources, cwd, option + strlen(SAME_FILE_OPTION));
  }
  for (size_t i = 0; i < source->n_options; i++)
    if (starts_with(source->options[i], INCLUDE_OPTION))
      text_format(&text, "#include \"%s\"\n", source->options[i] + strlen(INCLUDE_OPTION));
  sources->command_line.path = "";
  sources->command_line.shown_path = "<command line>";
  sources->command_line.virtual_path = join(sources->arena, cwd, "<command line>");
  load_text(sources, &sources->command_line,
            (ProtobufCBinaryData){.len = bytes_length(&text), .data = bytes_front(&text)});
  bytes_free(&text);
}

void sources_load(struct sources *sources, struct arena *arena, const Hd__Source *program,
                  size_t part) {
  const Hd__Part own = source_part(program, part);
  const Hd__Part *source = &own;
  *sources = (struct sources){
      .arena = arena,
      .files = must(arena_array(arena, source->n_files, sizeof *sources->files)),
      .count = source->n_files,
      .by_virtual_path.record_size = sizeof(struct source_file *),
  };
  const char *cwd = working_directory(arena, source);
  for (size_t i = 0; i < source->n_files; i++) {
    struct source_file *file = &sources->files[i];
    const char *path = source->files[i]->path;
    file->path = path;
    file->shown_path = starts_with(path, MEMORY_PREFIX) ? path + strlen(MEMORY_PREFIX) : path;
    if (source_file_is_namesake(program, part, source->files[i]))
      file->shown_path = must(arena_format(arena, PART_PREFIX "%s", part + 1, file->shown_path));
    file->virtual_path = join(arena, cwd, *path ? path : "<program>");
    load_text(sources, file, source->files[i]->text);

    struct source_file **known = table_at_name(&sources->by_virtual_path, file->virtual_path);
    if (!*known)
      *known = file;
  }
  load_options(sources, source, cwd);
}

void sources_free(struct sources *sources) {
  table_free(&sources->names);
  table_free(&sources->by_virtual_path);
}

const struct source_file *sources_at(const struct sources *sources, const char *virtual_path) {
  return find_in(sources, "/", virtual_path);
}

const struct source_file *sources_resolve(const struct sources *sources,
                                          const struct source_file *includer, const char *name,
                                          bool angled) {
  const struct source_file *file = NULL;
  if (!angled || *name == '/')
    file = find_in(sources, join(sources->arena, includer->virtual_path, ".."), name);
  for (size_t i = 0; !file && i < sources->include_dir_count; i++)
    file = find_in(sources, sources->include_dirs[i], name);
  return file;
}

char *source_error(struct arena *arena, const struct source_file *file, size_t offset,
                   const char *message) {
  size_t number = 1;
  const char *line = file->text;
  for (size_t i = 0; i < offset; i++)
    if (file->text[i] == '\n') {
      number++;
      line = file->text + i + 1;
    }
  size_t column = (size_t)(file->text + offset - line);

  struct bytes error = {0};
  text_format(&error, "%s:%zu:%zu: error: %s\n%.*s\n", file->shown_path, number, column + 1,
              message, (int)strcspn(line, "\n"), line);
  for (size_t i = 0; i < column; i++)
    text_add(&error, line[i] == '\t' ? "\t" : " ");
  text_add(&error, "^\n");
  return text_finish(&error, arena);
}
