/* Runs clang as a child process, on a virtual file system.
 *
 * clang sees only the files that it is given, and its own header of OpenCL's types. So an #include
 * can never reach a file of the daemon's machine, and the paths in its messages are the user's own.
 * The real files, with the overlay that maps them, are written to the scratch directory for each
 * run. The language version, extensions and address size are set to match the device. */
#pragma once

#include "daemon/common/compiler.pb-c.h"
#include "daemon/compiler/frontend/probe.h"

struct clang {
  struct arena *arena;
  const char *scratch;
  const Hd__CompileRequest *request;
  size_t part; /* of the request's source */
  struct agreement agreement;
  const char *undefinitions; /* see `struct tested_macros`; may be NULL */
  bool is_lenient;           /* see clang_has_lenient_dialect() */
  bool declares_all;         /* see clang_may_hide_builtins() */
};

struct virtual_file {
  const char *path; /* absolute */
  const char *text;
  const struct virtual_file *original; /* an earlier one of which this is another name, or NULL */
};

struct clang_job {
  const struct virtual_file *files; /* the first is the input */
  size_t file_count;
  const char *const *include_dirs;
  size_t include_dir_count;
  const char *prelude; /* the path of a file to read before the input, or NULL */
  const char *action;  /* space-separated -cc1 options that say what to make */
};

enum clang_status {
  CLANG_ACCEPTED,
  CLANG_REJECTED,
  CLANG_BROKE, /* it could not run, or died */
};

struct clang_result {
  bool out_of_memory; /* is why it broke */
  enum clang_status status;
  char *output; /* followed by a NUL; empty if there is none */
  size_t output_size;
  char *log;
};

/* No query tells which language a driver compiles by default, and NVIDIA's takes generic pointers
 * without saying so. So clang gets the plainest dialect that fits what is known: OpenCL C 1.2
 * unless the options or the probe name a version, and 3.0 without generic pointers. A program that
 * is valid in it means the same in a richer one. This tells whether the driver may have the
 * richest, OpenCL C 3.0 with generic pointers, which `is_lenient` then chooses. */
bool clang_has_lenient_dialect(const struct clang *clang);

/* As a rule clang declares a built-in at its first use, if its feature's macro is then defined. So
 * a driver that lacks the macro hides the built-in from a program that names it, though lowering
 * could supply it. Intel's sub-group functions are never declared that way. This tells whether a
 * rejected text may have met either case. With `declares_all`, clang first reads its header of all
 * built-ins, which is slow. The program's conditionals still see the driver's macros. */
bool clang_may_hide_builtins(const char *text);

/* Whether the options ask for a language that is no version of OpenCL C, such as C++. */
bool clang_lacks_language(const struct clang *clang);

struct clang_result clang_run(const struct clang *clang, const struct clang_job *job);
