#include "daemon/compiler/frontend/frontend.h"

#include "daemon/compiler/frontend/constraints.h"
#include "daemon/compiler/ir/llvm_versions.h"
#include "proto/base/alloc.h"

#include <llvm-c/IRReader.h>

LLVMModuleRef frontend_compile(const struct clang *clang, LLVMContextRef context, const char *text,
                               char **log, bool *too_large) {
  struct virtual_file input = {.path = "/<program>", .text = widen_constraints(clang->arena, text)};
  struct clang_job job = {
      .files = &input,
      .file_count = 1,
      .action = "-emit-llvm-bc -O0 -disable-O0-optnone -disable-llvm-passes -ffp-contract=on "
                "-cl-kernel-arg-info -debug-info-kind=standalone -dwarf-version=4 "
                "-fdebug-compilation-dir=. -ferror-limit 20 -disable-free -disable-llvm-verifier "
                "-discard-value-names -o -",
  };
  struct clang_result result = clang_run(clang, &job);
  *log = result.log;
  *too_large = result.out_of_memory;
  if (result.status != CLANG_ACCEPTED)
    return NULL;

  LLVMMemoryBufferRef bitcode =
      LLVMCreateMemoryBufferWithMemoryRange(result.output, result.output_size, "program", false);
  LLVMModuleRef module = NULL;
  char *error = NULL;
  if (LLVMParseIRInContext(context, bitcode, &module, &error)) {
    *log = must(
        arena_format(clang->arena, "%serror: cannot read clang's output: %s\n", result.log, error));
    LLVMDisposeMessage(error);
    return NULL;
  }
  llvm_join_kernels(module);
  return module;
}
