#include "compiler_growth.h"

#include "child.h"
#include "daemon/common/compiler.pb-c.h"
#include "daemon/common/uplink.h"
#include "fatal.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "report.h"
#include "rows.h"
#include "tests/support/places.h"

#include <ftw.h>
#include <heddle/check.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GROWTH = 10, BAR = 12 };

/* A source has the `outside` part so many times, and then a kernel with each of the others. In the
 * repeated ones, a dollar sign stands for the copy's number. */
static const struct shape {
  const char *name;
  unsigned copies;
  const char *outside, *opening, *inside, *later, *closing;
} shapes[] = {
    {"statements", 150, "", "", "x[$] += s; s ^= $;\n", "", ""},
    {"variables", 150, "", "", "int v$; if (s > $) v$ = s; else v$ = 2;\n", "s += v$;\n", ""},
    {"cases", 200, "", "switch (s) {\n", "case $: s += x[$]; break;\n", "", "}"},
    {"nested blocks", 20, "", "", "for (int i = 0; i < x[$]; i++) {\n", "s++; }\n", ""},
    {"calls", 150, "int f$(int a) { return a > $ ? a : -a; }\n", "", "s = f$(s);\n", "", ""},
    {"unused kernels", 200, "kernel void k$(global int *x) { local int t[2]; t[*x] = $; }\n", "",
     "", "", ""},
    {"constant tables", 150, "constant int t$[] = {1, 2, $};\n", "", "s += t$[s & 1];\n", "", ""},
};

struct cost {
  double seconds; /* of the CPU */
  double bytes;
};

static void add_copies(struct bytes *text, const char *pattern, unsigned copies) {
  for (unsigned number = 1; number <= copies; number++)
    for (const char *at = pattern; *at; at++)
      if (*at == '$')
        text_format(text, "%u", number);
      else
        text_append(text, at, 1);
}

static struct bytes source_of(const struct shape *shape, unsigned copies) {
  struct bytes text = {0};
  add_copies(&text, shape->outside, copies);
  text_format(&text, "kernel void k(global int *x) {\nint s = *x;\n%s", shape->opening);
  add_copies(&text, shape->inside, copies);
  add_copies(&text, shape->later, copies);
  text_format(&text, "%s\n*x = s;\n}\n", shape->closing);
  return text;
}

static pid_t start_compiler(char *scratch, struct uplink *link) {
  struct path program = build_path("heddle-compiler");
  int ends[2];
  pid_t child;
  posix_spawn_file_actions_t actions;
  if (!mkdtemp(scratch) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ||
      posix_spawn_file_actions_init(&actions) ||
      posix_spawn_file_actions_adddup2(&actions, ends[1], UPLINK_DESCRIPTOR) ||
      posix_spawn(&child, program.text, &actions, NULL, (char *[]){program.text, scratch, NULL},
                  environ))
    fatal("cannot start %s", program.text);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  *link = (struct uplink){.socket = ends[0]};
  return child;
}

static void have_lowered(struct uplink *link, const struct bytes *text) {
  Hd__File file = HD__FILE__INIT;
  file.path = "generated.cl";
  file.text = (ProtobufCBinaryData){bytes_length(text), bytes_front(text)};
  Hd__Source source = HD__SOURCE__INIT;
  source.n_files = 1;
  source.files = (Hd__File *[]){&file};
  Hd__CompileRequest request = HD__COMPILE_REQUEST__INIT;
  request.source = &source;
  request.address_bits = 64;
  request.resumable_kernel = "k";
  request.checks = HEDDLE_KINDS_DEFAULT;
  request.warps = HD__WARPS__SIMULATED_WARPS;
  uplink_send(link, &request.base);
  const Hd__FromCompiler *message;
  do
    message = uplink_receive(link, &hd__from_compiler__descriptor);
  while (message && message->body_case == HD__FROM_COMPILER__BODY_FLATTENED);
  if (!message || message->body_case != HD__FROM_COMPILER__BODY_RESULT)
    fatal("the compiler gave no result");
  if (!message->result->resumable.len)
    fatal("the compiler refused a generated kernel: %s", message->result->log);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

static double seconds_in(struct timeval time) {
  return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static struct cost cost_of(const struct shape *shape, unsigned copies) {
  char scratch[] = P_tmpdir "/heddle-bench-XXXXXX";
  struct bytes text = source_of(shape, copies);
  struct uplink link;
  pid_t compiler = start_compiler(scratch, &link);
  have_lowered(&link, &text);
  struct rusage usage = {0};
  wait4(compiler, NULL, 0, &usage);
  uplink_close(&link);
  bytes_free(&text);
  nftw(scratch, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
  return (struct cost){seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime),
                       (double)usage.ru_maxrss * 1024};
}

/* A process starts with its parent's peak of memory, so the compilers get a small parent. */
void role_compiler_growth(void) {
  for (const struct shape *shape = shapes; shape < shapes + COUNT(shapes); shape++) {
    struct cost costs[] = {cost_of(shape, shape->copies), cost_of(shape, GROWTH * shape->copies)};
    message_send(PARENT, costs, sizeof costs);
  }
}

void report_compiler_growth(void) {
  struct child child = child_start("compiler-growth");
  for (const struct shape *shape = shapes; shape < shapes + COUNT(shapes); shape++) {
    struct cost few;
    struct cost many;
    message_receive(child.socket, &few, sizeof few);
    message_receive(child.socket, &many, sizeof many);
    AUTO_FREE char *title = xformat("lowering, %d times the %s", GROWTH, shape->name);
    report((struct result){title, MILLISECONDS, many.seconds, few.seconds, RATIO_AT_MOST, BAR});
    report((struct result){"its memory", MEBIBYTES, many.bytes, few.bytes, RATIO_AT_MOST, BAR});
  }
  child_finish(&child);
}
