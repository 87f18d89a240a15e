#include "inspect/thread.h"

#include <inttypes.h>

#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/failure.h"

const char *thread_state_name(heddle_thread_state state) {
  static const char *const names[] = {[HEDDLE_THREAD_ACTIVE] = "active",
                                      [HEDDLE_THREAD_DIVERGENT] = "divergent",
                                      [HEDDLE_THREAD_BLOCKED] = "blocked",
                                      [HEDDLE_THREAD_FAULTED] = "faulted",
                                      [HEDDLE_THREAD_NOT_STARTED] = "not-started",
                                      [HEDDLE_THREAD_COMPLETED] = "completed",
                                      [HEDDLE_THREAD_UNUSED] = "unused"};
  return state < COUNT(names) ? names[state] : "unknown";
}

json_t *frame_document(const heddle_thread_info *thread, uint32_t frame) {
  const heddle_frame *call = thread->frames[frame];
  return must(json_pack("{so so so so}", "frame", document_count(frame), "function",
                        document_text(call->function), "file", document_text(call->file), "line",
                        document_count(call->line)));
}

void stack_frame_write(const heddle_thread_info *thread, uint32_t frame) {
  const heddle_frame *call = thread->frames[frame];
  text_write_line(stdout, "#%-2" PRIu32 " %s at %s:%" PRIu32, frame, call->function, call->file,
                  call->line);
}

bool thread_require_frames(const heddle_thread_info *thread) {
  return thread->frame_count || REFUSE("thread %" PRIu64 " is %s, so it has no call stack",
                                       thread->id, thread_state_name(thread->state));
}
