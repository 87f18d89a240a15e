/* heddle-compiler, the process in which the daemon has a program compiled.
 *
 * clang and LLVM are large, and a user's source can crash them or exhaust their memory. So the
 * daemon links neither, and starts this program for each request. It limits its resources, enters
 * the sandbox, serves one request as compiler.proto describes, and exits. compile.h says what the
 * work is. */
#include "daemon/common/sandbox/sandbox.h"
#include "daemon/common/uplink.h"
#include "daemon/compiler/compile.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { EXIT_USAGE = 2, MEMORY_MAX_MIB = 2048, FILE_MAX_MIB = 256 };

static void lower_limit(unsigned resource, rlim_t mebibytes) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) == 0 && limit.rlim_cur > mebibytes << 20) {
    limit.rlim_cur = limit.rlim_max = mebibytes << 20;
    setrlimit(resource, &limit);
  }
}

/* clang inherits these. A sanitizer's shadow memory would count against the first. */
static void limit_resources(void) {
  if (!SANITIZED)
    lower_limit(RLIMIT_AS, MEMORY_MAX_MIB);
  lower_limit(RLIMIT_FSIZE, FILE_MAX_MIB);
  lower_limit(RLIMIT_CORE, 0);
}

static const Hd__ProbeAnswer *ask_daemon(void *link, size_t part, char *source) {
  Hd__FromCompiler message = HD__FROM_COMPILER__INIT;
  message.body_case = HD__FROM_COMPILER__BODY_PROBE;
  message.probe = source;
  message.part = (uint32_t)part;
  return uplink_send(link, &message.base) ? uplink_receive(link, &hd__probe_answer__descriptor)
                                          : NULL;
}

static void send_flattened(void *link, Hd__CompileResult *texts) {
  Hd__FromCompiler message = HD__FROM_COMPILER__INIT;
  message.body_case = HD__FROM_COMPILER__BODY_FLATTENED;
  message.flattened = texts;
  uplink_send(link, &message.base);
}

static bool serve(struct uplink *link, const char *scratch) {
  const ProtobufCMessage *received = uplink_receive(link, &hd__compile_request__descriptor);
  if (!received)
    return false;
  struct arena arena = {0};
  const Hd__CompileRequest *request = must(arena_clone(&arena, received));
  struct compile_host host = {
      .scratch = scratch, .probe = ask_daemon, .flattened = send_flattened, .context = link};
  Hd__CompileResult result = compile(&arena, &host, request);

  Hd__FromCompiler message = HD__FROM_COMPILER__INIT;
  message.body_case = HD__FROM_COMPILER__BODY_RESULT;
  message.result = &result;
  bool sent = uplink_send(link, &message.base);
  arena_free(&arena);
  return sent;
}

int main(int argc, char **argv) {
  bool require_sandbox = argc == 3 && equal(argv[2], "--require-sandbox");
  if (argc != 2 && !require_sandbox) {
    fputs("usage: heddle-compiler SCRATCH_DIR [--require-sandbox]\n"
          "heddled starts this program; it is not meant to be run by hand.\n",
          stderr);
    return EXIT_USAGE;
  }
  AUTO_FREE char *scratch = realpath(argv[1], NULL);
  if (!scratch) {
    fprintf(stderr, "heddle-compiler: %s: %s\n", argv[1], strerror(errno));
    return EXIT_FAILURE;
  }
  signal(SIGCHLD, SIG_DFL); /* were it left ignored, clang's status would be lost */
  limit_resources();

  struct uplink link;
  uplink_open(&link);
  const char *gap =
      sandbox_enter(&(struct sandbox_policy){.role = SANDBOX_COMPILER, .scratch = scratch});
  bool refused = gap && require_sandbox;
  if (refused)
    fprintf(stderr, "heddle-compiler: the sandbox is required, but: %s\n", gap);
  bool served = !refused && serve(&link, scratch);
  uplink_close(&link);
  return served ? EXIT_SUCCESS : EXIT_FAILURE;
}
