#include "daemon/compiler/frontend/clang.h"

#include "daemon/compiler/ir/llvm_versions.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "proto/messages/source.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

#define BUILT_IN_DIR "/<built-in>"
#define PRELUDE_PATH BUILT_IN_DIR "/prelude.h"

/* Without -fgnu89-inline, a plain `inline` function has no body at -O0. Drivers built on an older
 * clang only warn of integer conversions. NVIDIA's has the keyword `asm`, which is one of GNU's. */
#define FIXED_OPTIONS                                                                              \
  "-cc1 -x cl -finclude-default-header "                                                           \
  "-nostdsysteminc -nobuiltininc -internal-isystem " BUILT_IN_DIR " -include " PRELUDE_PATH " "    \
  "-fgnu89-inline -fgnu-keywords -Wno-error=int-conversion"

/* clang's full header declares the built-ins of these, in any version of the language. */
#define SUB_GROUP_MACROS                                                                           \
  "-D__opencl_c_subgroups -Dcl_khr_subgroups -Dcl_intel_subgroups -Dcl_intel_subgroups_short"

/* -Werror is left to the driver, since clang may know warnings that the driver does not. */
#define FORWARDED_OPTIONS                                                                          \
  "-w -cl-single-precision-constant -cl-fast-relaxed-math -cl-finite-math-only "                   \
  "-cl-unsafe-math-optimizations -cl-mad-enable -cl-no-signed-zeros -ffp-contract=off"

/* OpenCL C 3.0's optional features, but for generic pointers. Accepting more than the driver does
 * is harmless. */
#define ASSUMED_FEATURES                                                                           \
  "+__opencl_c_images,+__opencl_c_read_write_images,"                                              \
  "+__opencl_c_program_scope_global_variables,+__opencl_c_atomic_order_acq_rel,"                   \
  "+__opencl_c_atomic_order_seq_cst,+__opencl_c_atomic_scope_device,"                              \
  "+__opencl_c_atomic_scope_all_devices,+__opencl_c_subgroups,"                                    \
  "+__opencl_c_work_group_collective_functions,+cl_clang_storage_class_specifiers,"                \
  "+__cl_clang_bitfields"

enum { LOG_MAX_BYTES = 256 * 1024, READ_BYTES = 64 * 1024 };

static char *scratch_path(const struct clang *clang, const char *name) {
  return must(arena_format(clang->arena, "%s/%s", clang->scratch, name));
}

static bool write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "we");
  if (!file)
    return false;
  bool written = fputs(text, file) >= 0;
  return fclose(file) == 0 && written;
}

/* Empty if the file cannot be read. */
static char *read_file(struct arena *arena, const char *path, size_t *size) {
  struct bytes contents = {0};
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file >= 0) {
    ssize_t count;
    while ((count = read(file, must(bytes_reserve(&contents, READ_BYTES)), READ_BYTES)) > 0)
      contents.end += (size_t)count;
    close(file);
  }
  *size = bytes_length(&contents);
  return text_finish(&contents, arena);
}

static void add_yaml_string(struct bytes *yaml, const char *string) {
  text_add(yaml, "\"");
  for (; *string; string++) {
    unsigned char byte = (unsigned char)*string;
    if (byte < ' ' || byte == '"' || byte == '\\')
      text_format(yaml, "\\x%02x", byte);
    else
      text_append(yaml, string, 1);
  }
  text_add(yaml, "\"");
}

static void add_mapping(struct bytes *yaml, const char *virtual_path, const char *real_path) {
  text_add(yaml, "{type: file, name: ");
  add_yaml_string(yaml, virtual_path);
  text_add(yaml, ", external-contents: ");
  add_yaml_string(yaml, real_path);
  text_add(yaml, "},\n");
}

static bool write_file_system(const struct clang *clang, const struct clang_job *job) {
  struct bytes yaml = {0};
  text_add(&yaml, "{version: 0, fallthrough: false, use-external-names: false, roots: [\n");
  add_mapping(&yaml, BUILT_IN_DIR "/opencl-c-base.h", CLANG_RESOURCES "/include/opencl-c-base.h");
  add_mapping(&yaml, BUILT_IN_DIR "/opencl-c.h", CLANG_RESOURCES "/include/opencl-c.h");
  add_mapping(&yaml, PRELUDE_PATH, scratch_path(clang, "prelude"));
  AUTO_FREE char *prelude = xformat("%s%s", clang->agreement.directives,
                                    clang->undefinitions ? clang->undefinitions : "");
  bool written = write_file(scratch_path(clang, "prelude"), prelude);
  for (size_t i = 0; written && i < job->file_count; i++) {
    const struct virtual_file *file = &job->files[i];
    while (file->original)
      file = file->original;
    AUTO_FREE char *path = xformat("%s/source-%td", clang->scratch, file - job->files);
    add_mapping(&yaml, job->files[i].path, path);
    written = job->files[i].original || write_file(path, file->text);
  }
  text_add(&yaml, "]}\n");
  const char *overlay = text_finish(&yaml, clang->arena);
  return written && write_file(scratch_path(clang, "overlay"), overlay);
}

static void add_word(struct bytes *command, const char *word) {
  must_succeed(bytes_append(command, &word, sizeof word));
}

static void add_words(struct bytes *command, struct arena *arena, const char *words) {
  char *rest;
  for (char *word = strtok_r(must(arena_string(arena, words)), " ", &rest); word;
       word = strtok_r(NULL, " ", &rest))
    add_word(command, word);
}

/* OpenCL C 3.0 has a second name for two extensions, and clang wants both or neither. */
static char *extension_option(const struct clang *clang) {
  struct bytes option = {0};
  text_add(&option, "-cl-ext=-all," ASSUMED_FEATURES);
  if (clang->is_lenient)
    text_add(&option, ",+__opencl_c_generic_address_space");
  AUTO_FREE char *extensions = xstrdup(clang->request->extensions);
  char *rest;
  for (char *name = strtok_r(extensions, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
    text_format(&option, ",+%s", name);
    if (matches(name, "cl_khr_fp64 cl_khr_3d_image_writes"))
      text_format(&option, ",+__opencl_c_%s", name + strlen("cl_khr_"));
  }
  return text_finish(&option, clang->arena);
}

/* The value of the last -cl-std, or NULL. */
static const char *requested_standard(const struct clang *clang) {
  const char *standard = NULL;
  Hd__Part part = source_part(clang->request->source, clang->part);
  for (size_t i = 0; i < part.n_options; i++)
    if (starts_with(part.options[i], "-cl-std="))
      standard = part.options[i] + strlen("-cl-std=");
  return standard;
}

/* As __OPENCL_C_VERSION__ has it, or 0 if the standard is none of OpenCL C's. */
static unsigned version_of(const char *standard) {
  static const struct {
    const char *name;
    unsigned version;
  } standards[] = {{"CL", 100},    {"CL1.0", 100}, {"CL1.1", 110},
                   {"CL1.2", 120}, {"CL2.0", 200}, {"CL3.0", 300}};
  for (size_t i = 0; i < COUNT(standards); i++)
    if (strcasecmp(standard, standards[i].name) == 0)
      return standards[i].version;
  return 0;
}

/* The version that the driver compiles, or 0 if that is not known. */
static unsigned known_version(const struct clang *clang) {
  const char *standard = requested_standard(clang);
  if (standard)
    return version_of(standard);
  unsigned probed = clang->agreement.language;
  return probed >= 300 ? 300 : probed >= 200 ? 200 : probed ? 120 : 0;
}

bool clang_has_lenient_dialect(const struct clang *clang) {
  return !known_version(clang) || known_version(clang) == 300;
}

bool clang_may_hide_builtins(const char *text) {
  return strstr(text, "__opencl_c_") || strstr(text, "subgroup") || strstr(text, "sub_group");
}

bool clang_lacks_language(const struct clang *clang) {
  return requested_standard(clang) && !known_version(clang);
}

static void add_language(struct bytes *command, const struct clang *clang) {
  unsigned version = clang->is_lenient ? 300 : known_version(clang) ? known_version(clang) : 120;
  add_word(command,
           must(arena_format(clang->arena, "-cl-std=CL%u.%u", version / 100, version / 10 % 10)));
  add_word(command, clang->request->address_bits == 32 ? "-triple=spir" : "-triple=spir64");
  add_word(command, extension_option(clang));
  Hd__Part part = source_part(clang->request->source, clang->part);
  for (size_t i = 0; i < part.n_options; i++)
    if (matches(part.options[i], FORWARDED_OPTIONS))
      add_word(command, part.options[i]);
}

static char **command_line(const struct clang *clang, const struct clang_job *job) {
  struct bytes command = {0};
  add_word(&command, CLANG_PROGRAM);
  add_words(&command, clang->arena, FIXED_OPTIONS);
  add_words(&command, clang->arena,
            clang->declares_all ? SUB_GROUP_MACROS : "-fdeclare-opencl-builtins");
  add_words(&command, clang->arena, llvm_clang_options);
  add_words(&command, clang->arena, job->action);
  add_language(&command, clang);
  if (job->prelude) {
    add_word(&command, "-include");
    add_word(&command, job->prelude);
  }
  for (size_t i = 0; i < job->include_dir_count; i++) {
    add_word(&command, "-I");
    add_word(&command, job->include_dirs[i]);
  }
  add_word(&command, "-ivfsoverlay");
  add_word(&command, scratch_path(clang, "overlay"));
  add_word(&command, job->files[0].path);
  add_word(&command, NULL);
  char **words = must(arena_copy(clang->arena, bytes_front(&command), bytes_length(&command)));
  bytes_free(&command);
  return words;
}

/* Returns 0 or an errno value. The output goes through stdout because clang deletes a named
 * output after an error. It starts in "/" because it crashes if the virtual file system lacks its
 * working directory. */
static int run_to_end(const struct clang *clang, char **command, int *status) {
  posix_spawn_file_actions_t actions;
  int flags = O_WRONLY | O_CREAT | O_TRUNC;
  must_succeed(posix_spawn_file_actions_init(&actions) == 0 &&
               posix_spawn_file_actions_addchdir_np(&actions, "/") == 0 &&
               posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO,
                                                scratch_path(clang, "output"), flags, 0600) == 0 &&
               posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, scratch_path(clang, "log"),
                                                flags, 0600) == 0);
  pid_t child;
  int error = posix_spawn(&child, command[0], &actions, NULL, command, environ);
  posix_spawn_file_actions_destroy(&actions);
  while (!error && waitpid(child, status, 0) < 0)
    if (errno != EINTR)
      error = errno;
  return error;
}

/* A long log loses its middle: errors tend to follow a flood of warnings. */
static char *read_log(const struct clang *clang) {
  size_t size;
  char *log = read_file(clang->arena, scratch_path(clang, "log"), &size);
  if (size <= LOG_MAX_BYTES)
    return log;
  return must(arena_format(clang->arena, "%.*s\n[%zu bytes left out]\n%s", LOG_MAX_BYTES / 2, log,
                           size - LOG_MAX_BYTES, log + size - LOG_MAX_BYTES / 2));
}

static struct clang_result broke(const struct clang *clang, const char *what, const char *cause) {
  return (struct clang_result){
      .status = CLANG_BROKE,
      .output = must(arena_string(clang->arena, "")),
      .log = must(arena_format(clang->arena, "error: %s: %s\n", what, cause)),
  };
}

struct clang_result clang_run(const struct clang *clang, const struct clang_job *job) {
  if (!write_file_system(clang, job))
    return broke(clang, "cannot write the compiler's temporary files", strerror(errno));
  int status = 0;
  int error = run_to_end(clang, command_line(clang, job), &status);
  if (error)
    return broke(clang, "cannot run " CLANG_PROGRAM, strerror(error));
  /* The sandbox keeps a crashing clang from raising its signal again, so it may exit instead. */
  char *log = read_log(clang);
  if (status && starts_with(log, "LLVM ERROR: out of memory")) {
    struct clang_result result = broke(clang, "the program is too large",
                                       "clang ran out of memory, of which it may use 2 GiB");
    result.out_of_memory = true;
    return result;
  }
  if (WIFSIGNALED(status) || (status && strstr(log, "Stack dump:\n0.\t")))
    return broke(clang, "clang crashed", "the program may be too large or too deeply nested");
  if (WEXITSTATUS(status) > 1)
    return broke(clang, CLANG_PROGRAM " failed", log);

  struct clang_result result = {.status = status ? CLANG_REJECTED : CLANG_ACCEPTED, .log = log};
  result.output = read_file(clang->arena, scratch_path(clang, "output"), &result.output_size);
  return result;
}
