#include "daemon/worker/instruments/check/hit_text.h"

#include "daemon/worker/engine/access_text.h"
#include "daemon/worker/query/format.h"
#include "proto/base/text.h"

#include <inttypes.h>

/* A sentence that is being written. */
struct sentence {
  struct bytes *text;
  const Hd__Resumable *map;
  const struct hit *hit;
  const Hd__CheckSite *check_site;
  struct access access; /* for the causes whose first detail is a pointer */
};

static void describe_stray(const struct sentence *sentence) {
  access_add_out_of_bounds(sentence->text, &sentence->access);
}

static void describe_index(const struct sentence *sentence) {
  text_add(sentence->text, "used the index ");
  text_add_span(sentence->text, (int64_t)sentence->hit->low, (int64_t)sentence->hit->high);
  uint64_t pointer = sentence->hit->details[1];
  text_format(sentence->text, " on %s of %" PRIu64, pointer ? "an array" : "a vector",
              sentence->check_site->size);
  if (pointer)
    text_format(sentence->text, " within %s", access_object_name(&sentence->access, pointer));
}

static void describe_alignment(const struct sentence *sentence) {
  uint64_t pointer = sentence->hit->details[0];
  text_format(
      sentence->text, "%s at byte %" PRIu64 " of %s, but the type needs a multiple of %" PRIu64,
      action_verb(sentence->check_site->action), access_locate(&sentence->access, pointer).offset,
      access_object_name(&sentence->access, pointer), sentence->check_site->size);
}

static void describe_mode(const struct sentence *sentence) {
  uint32_t action = sentence->check_site->action;
  text_format(sentence->text, "%s ", action_verb(action));
  access_add_places(sentence->text, &sentence->access);
  text_format(sentence->text, ", but %s is %s",
              access_object_name(&sentence->access, sentence->hit->details[0]),
              action == ACTION_READ    ? "write-only"
              : action == ACTION_WRITE ? "read-only"
                                       : "not both readable and writable");
}

static void describe_division(const struct sentence *sentence) {
  text_add(sentence->text, "divided an integer by zero");
}

static void add_line(const struct sentence *sentence, uint64_t index) {
  const Hd__Point *point = sentence->map->points[index];
  text_format(sentence->text, "%s:%u", sentence->map->files[point->file], point->line);
}

static void add_both_accesses(const struct sentence *sentence) {
  const struct hit *hit = sentence->hit;
  const Hd__CheckSite *rival = rival_of(sentence->map, hit);
  struct bytes *text = sentence->text;
  uint64_t object = access_locate(&sentence->access, hit->details[0]).object;
  text_format(text, "thread %" PRIu64 " %s ", hit->thread,
              action_verb(origin_of(sentence->map, hit)->action));
  access_add_place(sentence->text, &sentence->access, hit->details[0],
                   sentence->map->objects[object]->granularity);
  text_add(text, " at ");
  add_line(sentence, hit->point);
  if (rival) {
    text_format(text, ", and thread %u %s it at ", (uint32_t)hit->details[1],
                action_verb(rival->action));
    add_line(sentence, rival->point);
  } else {
    text_add(text, ", and another thread used it");
  }
}

static void describe_race(const struct sentence *sentence) {
  const struct hit *hit = sentence->hit;
  struct bytes *text = sentence->text;
  uint64_t object = access_locate(&sentence->access, hit->details[0]).object;
  bool same_value = sentence->check_site->cause == HD__CHECK_SITE__CAUSE__SAME_VALUE;
  text_format(text, "raced on %s%s: ", access_object_name(&sentence->access, hit->details[0]),
              same_value ? " with writes of the same value" : "");
  add_both_accesses(sentence);
  if (hit->details[2] == RIVAL_IN_OTHER_GROUP)
    text_add(text, ", in another group");
  else if (hit->details[2] == RIVAL_IN_STATEMENT)
    text_add(text, ", in the same step of their warp");
  else if (hit->details[2] == RIVAL_ACROSS_FORK)
    text_add(text, ", while their warp had diverged");
  else
    text_format(text, ", with no barrier(CLK_%s_MEM_FENCE) between",
                sentence->map->objects[object]->space == HD__OBJECT__SPACE__LOCAL ? "LOCAL"
                                                                                  : "GLOBAL");
}

static void describe_lockstep(const struct sentence *sentence) {
  text_add(sentence->text, "relied on a warp's lockstep: ");
  add_both_accesses(sentence);
}

static void describe_divergence(const struct sentence *sentence) {
  const uint64_t *details = sentence->hit->details;
  text_format(
      sentence->text,
      "waited at a barrier that not all of the group reached: in group %" PRIu64 ", %u waited at ",
      sentence->hit->thread / sentence->access.debuggee->facts->group_size, (uint32_t)details[0]);
  add_line(sentence, sentence->hit->point);
  if (details[1]) {
    const Hd__Point *other = sentence->map->points[details[2]];
    const Hd__Point *own = sentence->map->points[sentence->hit->point];
    text_format(sentence->text, ", %" PRIu64 " at ", details[1]);
    add_line(sentence, details[2]);
    if (other->file == own->file && other->line == own->line)
      text_add(sentence->text, " by another way");
  }
  text_format(sentence->text, ", and %" PRIu64 " had left the kernel", details[0] >> 32);
}

static void describe_unset_read(const struct sentence *sentence) {
  text_format(sentence->text, "%s ", action_verb(sentence->check_site->action));
  access_add_places(sentence->text, &sentence->access);
  text_add(sentence->text, " before anything was written there");
}

static void describe_unset_lane(const struct sentence *sentence) {
  const Hd__CheckSite *check_site = sentence->check_site;
  const char *name =
      check_site->object ? object_name(sentence->map->objects[check_site->object]) : "a vector";
  if (equal(check_site->operation, "copied")) {
    text_format(sentence->text, "copied from %s before anything was written there", name);
    return;
  }
  text_format(sentence->text, "used %s",
              check_site->size > 4 ? ".s"
              : check_site->size   ? "."
                                   : "a lane");
  for (uint64_t lane = 0; lane < check_site->size; lane++)
    if (sentence->hit->details[0] >> lane & 1)
      text_format(sentence->text, "%c", lane_letter(check_site->size, lane));
  text_format(sentence->text, " of %s before anything was written there", name);
}

static void describe_new_nan(const struct sentence *sentence) {
  uint64_t size = sentence->check_site->size;
  size_t shown = 0;
  text_add(sentence->text, "made a NaN from ");
  for (const char *at = sentence->check_site->operation; *at; at++)
    if (*at == '#' && shown < HIT_DETAILS)
      print_scalar(sentence->text,
                   size == 8   ? F64
                   : size == 4 ? F32
                               : F16,
                   sentence->hit->details[shown++]);
    else
      text_append(sentence->text, at, 1);
}

static void describe_nan_read(const struct sentence *sentence) {
  text_add(sentence->text, "read a NaN that was in the input: ");
  access_add_place(sentence->text, &sentence->access, sentence->hit->details[0],
                   sentence->check_site->size);
}

void hit_add_text(struct bytes *text, struct debuggee *debuggee, const struct hit *hit) {
  static void (*const by_cause[])(const struct sentence *) = {
      [HD__CHECK_SITE__CAUSE__STRAY] = describe_stray,
      [HD__CHECK_SITE__CAUSE__INDEX] = describe_index,
      [HD__CHECK_SITE__CAUSE__ALIGNMENT] = describe_alignment,
      [HD__CHECK_SITE__CAUSE__MODE] = describe_mode,
      [HD__CHECK_SITE__CAUSE__DIVISION] = describe_division,
      [HD__CHECK_SITE__CAUSE__RACE] = describe_race,
      [HD__CHECK_SITE__CAUSE__SAME_VALUE] = describe_race,
      [HD__CHECK_SITE__CAUSE__DIVERGENCE] = describe_divergence,
      [HD__CHECK_SITE__CAUSE__UNSET_READ] = describe_unset_read,
      [HD__CHECK_SITE__CAUSE__UNSET_LANE] = describe_unset_lane,
      [HD__CHECK_SITE__CAUSE__NAN_MADE] = describe_new_nan,
      [HD__CHECK_SITE__CAUSE__NAN_READ] = describe_nan_read,
      [HD__CHECK_SITE__CAUSE__LOCKSTEP] = describe_lockstep,
  };
  struct access access = {debuggee, hit->check_site, hit->details[0], hit->low, hit->high};
  by_cause[hit->check_site->cause](
      &(struct sentence){text, debuggee->facts->map, hit, hit->check_site, access});
}
