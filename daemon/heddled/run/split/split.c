#include "daemon/heddled/run/split/split.h"

#include "daemon/heddled/run/execution.h"
#include "daemon/heddled/run/plan.h"
#include "daemon/heddled/run/split/stage.h"
#include "proto/base/alloc.h"

#include <sys/param.h>

// NOLINTBEGIN(bugprone-macro-parentheses): it declares its first argument
#define FOR_EACH_SHARD(shard, split)                                                               \
  for (struct shard *shard = (split)->shards; shard < (split)->shards + (split)->shard_count;      \
       shard++)
// NOLINTEND(bugprone-macro-parentheses)

void split_suspend(struct split *split, bool suspended) {
  split->suspended = suspended;
}

bool split_is_at_rest(const struct split *split) {
  return !split->stage_open;
}

const struct ranges *split_todo(const struct split *split) {
  return &split->todo;
}

static void add_shard(struct split *split, struct device *device) {
  struct command *command = split->run.command;
  const struct launch *launch = &command->launch;
  uint64_t groups = grid_groups(&launch->grid);
  bool named = !command->queue->automatic && split->spread && !split->begun;
  struct shard *shard = &split->shards[split->shard_count];
  *shard = (struct shard){
      .split = split,
      .slot = owner_slot(command->owner, device),
      .build =
          (launch->plan.variants ? launch->plan.variants : launch->program->builds)[device->kind],
      .owed_a_batch = named && split->shard_count < groups,
      .pace = {.kind = device->kind + 1,
               .gpu = device->info->type == HD__DEVICE__TYPE__GPU,
               .wave = device_wave(device, grid_group_size(&launch->grid))},
  };
  if (device->kind == command->device->kind)
    shard->pace.ns_per_group = (double)launch->plan.expected_ns / (double)groups;
  if (device != command->device)
    device->placed_ns += POLICY_LONG_JOB_NS;
  split->private_copies |= split->spread && !device->in_place;
  split->shard_count++;
}

static enum readiness open_stage(struct split *split) {
  struct command *command = split->run.command;
  const struct queue *queue = command->queue;
  split->stage_open = true;
  for (uint32_t i = 0; i < (split->spread ? queue->device_count : 1); i++)
    add_shard(split, split->spread ? queue->devices[i] : command->device);
  return split->private_copies ? merge_create(&split->merge, &command->uses, &command->problem)
                               : READY;
}

static void close_stage(struct split *split) {
  FOR_EACH_SHARD (shard, split) {
    shard_leave(shard);
    if (shard->slot->device != split->run.command->device)
      shard->slot->device->placed_ns -= POLICY_LONG_JOB_NS;
  }
  merge_free(&split->merge);
  split->shard_count = 0;
  split->stage_open = split->private_copies = split->conflict = split->applied = false;
}

/* The worker whose memory holds the stage's writes, or NULL for the host. */
static struct worker *stage_home(const struct split *split) {
  return split->spread ? NULL : pin_worker(&split->shards[0].pin);
}

static enum readiness next_stage(struct split *split, bool spread) {
  close_stage(split);
  split->spread = spread;
  loop_again();
  return NOT_YET;
}

static enum readiness fail(struct split *split) {
  struct command *command = split->run.command;
  bool busy = false;
  FOR_EACH_SHARD (shard, split) {
    struct worker *worker = pin_worker(&shard->pin);
    busy |= shard->operations > 0;
    /* Only a batch can be endless. */
    if (shard->turn && worker)
      command_enforce_abort(command, worker);
  }
  if (busy)
    return NOT_YET;
  if (command->abort.status)
    problem_copy(&command->problem, &command->abort);
  if (split->may_have_written || command->started_ns)
    command_damage_outputs(command);
  return FAILED;
}

static enum readiness succeed(struct split *split) {
  struct command *command = split->run.command;
  struct job *job = command->launch.job;
  uses_commit(&command->uses, stage_home(split));

  /* The groups differ in cost, so only the whole job tells how long it takes on one device. */
  uint64_t busy_ns = 0;
  size_t working = 0;
  bool alike = true;
  for (size_t i = 0; i < job->share_count; i++) {
    busy_ns += job->shares[i].busy_ns;
    working += job->shares[i].groups > 0;
    alike &= devices[job->shares[i].device].kind == command->device->kind;
  }
  if (alike)
    launch_observe(&command->launch, command->device, busy_ns);
  if (working == 1 && command->queue->device_count > 1 && !job->unsplit_reason)
    job->unsplit_reason = "one device had finished it before the others could";
  return READY;
}

static enum readiness undo_stage(struct split *split, bool spread) {
  FOR_EACH_SHARD (shard, split)
    shard_undo(shard);
  uses_abandon(&split->run.command->uses);
  return next_stage(split, spread);
}

static enum readiness commit_stage(struct split *split, bool spread) {
  if (split->run.command->uses.begun)
    uses_commit(&split->run.command->uses, stage_home(split));
  return next_stage(split, spread);
}

/* No shard is busy, and either all groups have run or the split is to rest. */
static enum readiness finish_stage(struct split *split) {
  struct command *command = split->run.command;
  if (split->conflict) {
    command->launch.job->unsplit_reason =
        "devices wrote different values to the same place, so it ran again on one";
    return undo_stage(split, false);
  }
  if (!split->merge.count || split->applied)
    return split->todo.count ? commit_stage(split, split->spread) : succeed(split);

  /* Folds write to one delta, so they go one at a time. */
  struct shard *last = NULL;
  FOR_EACH_SHARD (shard, split) {
    if (!shard->copies)
      continue;
    if (!shard->folded) {
      shard_merge(shard, false);
      return NOT_YET;
    }
    last = shard;
  }
  split->applied = true;
  if (last)
    shard_merge(last, true);
  else
    loop_again();
  return NOT_YET;
}

/* A lost shard may have folded the changes of groups that are now to run again. */
static enum readiness come_to_rest(struct split *split) {
  bool lost = false;
  FOR_EACH_SHARD (shard, split)
    lost |= shard->gone;
  bool in_place = !split->private_copies && split->run.command->device->in_place;
  return lost && !in_place && !split->applied ? undo_stage(split, split->spread)
                                              : finish_stage(split);
}

static enum readiness restart(struct split *split) {
  struct command *command = split->run.command;
  if (++split->restarts == MAX_TRIES ||
      (split->begun && command->launch.plan.traits & HD__TRAIT__PRINTF)) {
    problem_copy(&command->problem, &split->loss);
    return fail(split);
  }
  if (command->uses.begun && !split->private_copies && command->device->in_place)
    uses_commit(&command->uses, NULL);
  uses_abandon(&command->uses);
  return next_stage(split, split->spread);
}

static bool should_widen(const struct split *split) {
  const struct pace *pace = &split->shards[0].pace;
  double left_ns = pace->best_ns_per_group * (double)ranges_size(&split->todo);
  return split->may_widen && plan_spread_pays(split->run.command, (uint64_t)MIN(left_ns, 1e17));
}

static enum readiness widen(struct split *split) {
  split->may_widen = false;
  split->run.command->launch.job->unsplit_reason = NULL;
  return commit_stage(split, true);
}

static enum readiness run_shards(struct split *split) {
  struct command *command = split->run.command;
  struct job *job = command->launch.job;
  bool ready[MAX_DEVICES] = {false};
  bool any = false;
  FOR_EACH_SHARD (shard, split)
    any |= ready[shard - split->shards] = shard_has_room(shard) && shard_join(shard) == READY;
  job->waiting_for = split->begun ? NULL : "a worker";
  if (command->problem.status)
    return FAILED;
  if (!any)
    return NOT_YET;
  if (!command->uses.begun) {
    job->waiting_for = "a transfer";
    AWAIT(uses_fetch(&command->uses, stage_home(split), command_tag(command), &command->problem));
    job->waiting_for = "its turn on the device";
  }
  FOR_EACH_SHARD (shard, split)
    if (ready[shard - split->shards])
      shard_request_turn(shard);
  return NOT_YET;
}

static enum readiness advance(struct run *run) {
  struct split *split = CONTAINER_OF(run, struct split, run);
  struct command *command = run->command;
  if (command->abort.status || command->problem.status)
    return fail(split);
  command->launch.job->waiting_for = waiting_for_buffer;
  if (!command_lock(command))
    return NOT_YET;
  command->launch.job->waiting_for = NULL;
  if (!split->stage_open && open_stage(split) == FAILED)
    return fail(split);

  bool busy = false;
  bool alive = false;
  FOR_EACH_SHARD (shard, split) {
    if (pin_is_held(&shard->pin) && !pin_worker(&shard->pin) && !split->applied)
      shard_lose(shard, shard->slot->loss);
    busy |= shard->operations > 0;
    alive |= !shard->gone;
  }
  if (!busy && !split->todo.count)
    return finish_stage(split);
  if (split->suspended)
    return busy ? NOT_YET : come_to_rest(split);
  if (!alive)
    return restart(split);
  if (should_widen(split))
    return busy ? NOT_YET : widen(split);
  return split->todo.count && run_shards(split) == FAILED ? fail(split) : NOT_YET;
}

/* Its command was prepared before it was cut. */
static enum readiness prepare(struct run *run) {
  (void)run;
  return READY;
}

static bool has_begun(const struct run *run) {
  return CONTAINER_OF(run, struct split, run)->begun;
}

static size_t running_groups(const struct run *run, struct placed_groups placed[MAX_DEVICES]) {
  struct split *split = CONTAINER_OF(run, struct split, run);
  size_t count = 0;
  FOR_EACH_SHARD (shard, split)
    if (shard->turn)
      placed[count++] = (struct placed_groups){shard->batch, shard->slot->device->id};
  return count;
}

static void release(struct run *run) {
  struct split *split = CONTAINER_OF(run, struct split, run);
  close_stage(split);
  ranges_clear(&split->todo);
  problem_clear(&split->loss);
  free(split);
}

static const struct runner split_runner = {
    .prepare = prepare,
    .advance = advance,
    .has_begun = has_begun,
    .running_groups = running_groups,
    .release = release,
};

struct run *split_create(struct command *command) {
  struct split *split =
      xalloc(1, sizeof *split + command->queue->device_count * sizeof *split->shards);
  split->run = (struct run){&split_runner, command};
  split->spread = command->launch.plan.spread;
  split->may_widen = !split->spread;
  ranges_add(&split->todo, (struct range){0, grid_groups(&command->launch.grid)});
  return &split->run;
}

struct split *split_of(struct run *run) {
  return run->runner == &split_runner ? CONTAINER_OF(run, struct split, run) : NULL;
}
