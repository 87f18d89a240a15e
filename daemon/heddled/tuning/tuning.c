#include "daemon/heddled/tuning/tuning.h"

#include "daemon/heddled/cache/source.h"
#include "daemon/heddled/config/config.h"
#include "daemon/heddled/loop/offload.h"
#include "daemon/heddled/tuning/file.h"
#include "proto/base/alloc.h"
#include "proto/messages/rules.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum { ID_DIGITS = 12 };

struct update {
  struct offload offload;
  Hd__Winner *put;
  const char *forget;
  Hd__WinnerList list;
  struct problem problem;
  struct arena arena;
  tuning_listed *listed;
  void *context;
};

/* Results that would compete for the same launches get the same id. */
static char *id_of(const Hd__Winner *result, struct arena *arena) {
  unsigned classes[3] = {0};
  for (size_t axis = 0; axis < result->n_extent; axis++)
    classes[axis] = extent_class(result->extent[axis]);
  AUTO_FREE char *text =
      xformat("%s\n%s\n%s\n%s\n%u %u %u", result->program, result->variants, result->device,
              result->driver, classes[0], classes[1], classes[2]);
  struct key key = key_extend(&(struct key){0}, text);
  return must(arena_format(arena, "%.*s", ID_DIGITS, key_text(&key).digits));
}

static enum readiness change_file(struct update *update, int directory) {
  Hd__WinnerList *list = &update->list;
  AWAIT(tuning_file_read(list, &update->arena, &update->problem));
  const char *leaving = update->put ? update->put->id : update->forget;
  Hd__Winner **items = must(arena_array(&update->arena, list->n_items + 1, sizeof(Hd__Winner *)));
  size_t count = 0;
  if (update->put)
    items[count++] = update->put;
  for (size_t i = 0; i < list->n_items && *leaving; i++)
    if (strcmp(list->items[i]->id, leaving) != 0)
      items[count++] = list->items[i];
  if (!update->put && *leaving && count == list->n_items)
    return problem_set(&update->problem, HD__STATUS__NOT_FOUND, "there is no winner '%.60s'",
                       leaving);
  list->items = items;
  list->n_items = count;
  return tuning_file_write(list, directory, &update->problem);
}

static void work(struct offload *offload) {
  struct update *update = CONTAINER_OF(offload, struct update, offload);
  if (!update->put && !update->forget) {
    tuning_file_read(&update->list, &update->arena, &update->problem);
    return;
  }
  const char *path = config.data_directory;
  int directory = make_directories(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  if (directory >= 0 && flock(directory, LOCK_EX) == 0)
    change_file(update, directory);
  else
    problem_set(&update->problem, HD__STATUS__SYSTEM,
                "cannot write to %s: %m\ngive heddled another directory with --data-dir", path);
  if (directory < 0)
    return;
  flock(directory, LOCK_UN); /* a helper that is being started may hold a copy */
  close(directory);
}

static void done(struct offload *offload) {
  struct update *update = CONTAINER_OF(offload, struct update, offload);
  update->listed(update->context, &update->list, &update->problem);
  arena_free(&update->arena);
  free(update);
}

void tuning_update(uid_t uid, struct tuning_change change, tuning_listed *listed, void *context) {
  struct update *update = xalloc(1, sizeof *update);
  struct arena *arena = &update->arena;
  *update = (struct update){.offload = {.uid = uid, .work = work, .done = done},
                            .list = HD__WINNER_LIST__INIT,
                            .listed = listed,
                            .context = context};
  update->list.file = must(arena_format(arena, "%s/winners-%u.json", config.data_directory, uid));
  if (change.forget)
    update->forget = must(arena_string(arena, change.forget));
  if (change.put) {
    update->put = must(arena_clone(arena, &change.put->base));
    update->put->id = id_of(update->put, arena);
    update->put->time = time(NULL);
  }
  offload_start(&update->offload);
}
