#include "prompt/frames.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "inspect/thread.h"
#include "job/stop.h"
#include "support/document.h"
#include "support/failure.h"
#include "support/quantity.h"

static bool choose_frame(const heddle_thread_info *thread, const char *name, const char *rest,
                         uint32_t *frame) {
  bool absolute = strcmp(name, "frame") == 0;
  uint64_t number = absolute ? *frame : 1;
  if (*rest && !count_parse(rest, &number))
    return false;
  uint32_t outermost = thread->frame_count - 1;
  if (absolute && number > outermost)
    return REFUSE("thread %" PRIu64 " has frames 0 to %" PRIu32, thread->id, outermost);
  bool up = strcmp(name, "up") == 0;
  uint32_t room = up ? outermost - MIN(*frame, outermost) : *frame;
  if (!absolute && !room)
    return REFUSE("this is the %s frame", up ? "outermost" : "innermost");
  uint32_t distance = (uint32_t)MIN(number, room);
  uint32_t moved = up ? *frame + distance : *frame - distance;
  *frame = absolute ? (uint32_t)number : MIN(moved, outermost);
  return true;
}

bool change_frame(struct prompt *prompt, const char *name, const char *rest) {
  struct inspection *inspection = &prompt->inspection;
  AUTO_RESULT const heddle_thread_info *thread = NULL;
  uint32_t frame = inspection->frame;
  if (!library_ok(heddle_thread_get(inspection->connection, inspection->job, inspection->thread,
                                    &thread)) ||
      !thread_require_frames(thread) || !choose_frame(thread, name, rest, &frame))
    return false;
  inspection_focus_on(inspection, inspection->thread, frame);
  if (prompt->format == OUTPUT_JSON) {
    AUTO_JSON json_t *document = inspection_document(inspection);
    json_object_set_new(document, "thread", document_count(thread->id));
    json_object_update_new(document, frame_document(thread, frame));
    document_print(document);
    return true;
  }
  stack_frame_write(thread, frame);
  stop_write_context(stdout, inspection->connection, inspection->job, thread->frames[frame]->file,
                     thread->frames[frame]->line);
  return true;
}
