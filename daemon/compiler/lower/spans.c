#include "daemon/compiler/lower/spans.h"

#include "daemon/compiler/lower/lockstep.h"
#include "daemon/compiler/lower/outline.h"
#include "daemon/compiler/lower/routes.h"

void span_open(struct lowering *lowering) {
  if (lowering->open_span || is_outlining(lowering) || !lowering->instrument_count ||
      lowering->map->warps != HD__WARPS__HARDWARE_WARPS)
    return;
  lowering->open_span = ++lowering->names;
  emit(lowering, "SPAN;\n#undef EXIT\n#define EXIT span%u", lowering->open_span);
}

void span_close(struct lowering *lowering) {
  if (!lowering->open_span)
    return;
  write_exit_label(lowering);
  emit(lowering, "span%u:;\nREJOIN;", lowering->open_span);
  lowering->open_span = 0;
}

void span_before_effect(struct lowering *lowering, LLVMValueRef instruction) {
  bool is_call = LLVMIsACallInst(instruction);
  if (is_call ? has_effect(instruction) : shared_actions(instruction) != 0)
    span_close(lowering);
  if (has_tests_in_place(lowering, instruction))
    span_open(lowering);
}
