#include "daemon/heddled/queue/unset_tracking.h"

static struct rows rows_of(const Hd__Copy *copy, const Hd__Place *place) {
  return (struct rows){copy->width, copy->height, copy->depth, place->row_pitch,
                       place->slice_pitch};
}

static void track_copy(const struct command *command) {
  const Hd__Copy *copy = &command->copy.message;
  const struct use *source = &command->uses.items[0];
  const struct use *target = &command->uses.items[1];
  unset_copy(&target->buffer->allocation->unset, target->range.start, rows_of(copy, copy->target),
             &source->buffer->allocation->unset, source->range.start, rows_of(copy, copy->source));
}

void unset_track_writes(const struct command *command) {
  static const struct unset_bytes all_set;
  if (command->kind == COMMAND_COPY) {
    track_copy(command);
    return;
  }
  FOR_EACH_USE (use, &command->uses) {
    struct unset_bytes *unset = &use->buffer->allocation->unset;
    if (!use->writes || use->tracks_unset)
      continue;
    if (command->kind == COMMAND_MAP && command->map.written.width)
      unset_copy(unset, use->range.start, command->map.written, &all_set, 0, command->map.written);
    else
      unset_mark(unset, use->range, false);
  }
}
