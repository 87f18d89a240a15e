#include "daemon/compiler/lower/spans.h"

#include "daemon/compiler/lower/lockstep.h"
#include "daemon/compiler/lower/outline.h"
#include "daemon/compiler/lower/routes.h"

void span_open(struct lowering *lowering) {
  if (lowering->open_span || is_outlining(lowering) || !lowering->instrument_count ||
      lowering->map->warps != HD__WARPS__HARDWARE_WARPS)
    return;
  lowering->open_span = ++lowering->names;
  emit(lowering, "%s;\n#undef EXIT\n#define EXIT span%u",
       lowering->span_is_paused ? "RESUME_SPAN" : "SPAN", lowering->open_span);
  lowering->span_is_paused = false;
}

static void end_span(struct lowering *lowering, const char *macro) {
  write_exit_label(lowering);
  emit(lowering, "span%u:;\n%s;", lowering->open_span, macro);
  lowering->open_span = 0;
}

void span_pause(struct lowering *lowering) {
  if (!lowering->open_span)
    return;
  end_span(lowering, "PAUSE_SPAN");
  lowering->span_is_paused = true;
}

void span_close(struct lowering *lowering) {
  if (lowering->open_span)
    end_span(lowering, "REJOIN");
  else if (lowering->span_is_paused)
    emit(lowering, "END_PAUSED_SPAN;");
  lowering->span_is_paused = false;
}

void span_before_effect(struct lowering *lowering, LLVMValueRef instruction) {
  bool is_call = LLVMIsACallInst(instruction);
  if (is_call ? has_effect(instruction) : shared_actions(instruction) != 0)
    span_close(lowering);
  if (has_tests_in_place(lowering, instruction))
    span_open(lowering);
}
