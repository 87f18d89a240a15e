/* Runs one device's part of a split: gets it a worker, sizes and sends its batches one at a time,
 * and deals with the loss of that worker. stage.h declares the functions. */
#include "daemon/heddled/buffers/copies.h"
#include "daemon/heddled/run/execution.h"
#include "daemon/heddled/run/split/stage.h"
#include "proto/base/alloc.h"

#include <sys/param.h>

bool shard_has_room(const struct shard *shard) {
  return !shard->gone && !shard->operations;
}

void shard_undo(struct shard *shard) {
  struct job *job = shard->split->run.command->launch.job;
  if (shard->ran.count)
    job_share(job, shard->slot->device->id)->groups -= ranges_size(&shard->ran);
  ranges_add_all(&shard->split->todo, &shard->ran);
  ranges_clear(&shard->ran);
}

void shard_leave(struct shard *shard) {
  struct worker *worker = pin_worker(&shard->pin);
  merge_detach(&shard->split->merge, shard->copies, worker);
  if (worker)
    worker->copy_bytes -= shard->private_bytes;
  shard->private_bytes = 0;
  shard->reserved = false;
  shard->copies = NULL;
  pin_release(&shard->pin);
  ranges_clear(&shard->ran);
}

void shard_lose(struct shard *shard, const char *cause) {
  struct split *split = shard->split;
  const struct device *device = shard->slot->device;
  if (split->private_copies || !device->in_place) {
    AUTO_FREE char *note = xformat("device %u was lost, and its groups ran again", device->id);
    if (pin_is_held(&shard->pin))
      job_note(split->run.command->launch.job, note);
    shard_undo(shard);
  }
  shard_leave(shard);
  shard->gone = true;
  shard->owed_a_batch = false;
  problem_clear(&split->loss);
  problem_set(&split->loss, HD__STATUS__DEVICE_FAILED, "kernel %s failed: %s",
              split->run.command->launch.kernel->name, cause);
  /* Shards that have already been advanced in this pass may now have more to do. */
  loop_again();
}

enum readiness shard_join(struct shard *shard) {
  struct command *command = shard->split->run.command;
  struct problem problem = {0};
  struct worker *worker = pin_worker(&shard->pin);
  enum readiness readiness = READY;
  if (!worker)
    readiness = pool_worker(shard->slot, shard->build->id, &command->uses, &worker, &problem);
  if (readiness == READY && !pin_is_held(&shard->pin))
    pin_take(&shard->pin, worker, false);
  shard->slot->wanted_pass = loop_pass;
  if (readiness == READY)
    readiness = worker_is_ending(worker)
                    ? NOT_YET
                    : build_load(shard->build, worker, &shard->load_tries, &problem);
  if (readiness == READY && !shard->reserved) {
    readiness =
        copies_reserve(&command->uses, worker,
                       shard->split->private_copies ? &shard->private_bytes : NULL, &problem);
    shard->reserved = readiness == READY;
  }
  if (readiness == FAILED && (shard->owed_a_batch || shard->split->shard_count == 1))
    problem_copy(&command->problem, &problem);
  if (readiness == FAILED)
    shard_lose(shard, problem.message);
  problem_clear(&problem);
  return readiness;
}

/* Each shard that must take part is left its share of a small job. */
static uint64_t next_batch_size(const struct shard *shard) {
  const struct split *split = shard->split;
  struct pace paces[MAX_DEVICES];
  size_t count = 0;
  size_t self = 0;
  uint64_t owed = 0;
  for (const struct shard *other = split->shards; other < split->shards + split->shard_count;
       other++) {
    self = other == shard ? count : self;
    owed += other != shard && other->owed_a_batch;
    if (!other->gone)
      paces[count++] = other->pace;
  }
  uint64_t left = ranges_size(&split->todo);
  const struct launch *launch = &split->run.command->launch;
  uint64_t groups = grid_groups(&launch->grid);
  uint64_t most = count > 1 ? policy_largest_shared_batch(groups, launch->plan.expected_ns)
                            : policy_largest_batch(groups, launch->plan.expected_ns);
  uint64_t size = policy_batch(paces, count, self, left, most);
  if (shard->owed_a_batch)
    return MIN(size, MAX(left / (owed + 1), 1));
  return MIN(size, left - MIN(owed, left));
}

/* Points the launch's arguments at this shard's memories. */
static void bind_memories(struct shard *shard, struct worker *worker) {
  struct split *split = shard->split;
  struct command *command = split->run.command;
  struct trace_tag tag = command_tag(command);
  if (split->private_copies && !shard->copies)
    shard->copies = merge_attach(&split->merge, worker, tag);
  FOR_EACH_USE (use, &command->uses) {
    uint64_t memory = merge_memory(&split->merge, shard->copies, use);
    command->launch.words[3 * (use - command->uses.items)] =
        memory ? memory : use_stage(use, worker, tag);
  }
}

static void record_batch(struct shard *shard, struct range groups, const struct outcome *outcome) {
  struct command *command = shard->split->run.command;
  struct job *job = command->launch.job;
  uint64_t elapsed_ns = outcome->ended_ns - outcome->started_ns;
  ranges_add(&shard->ran, groups);
  Hd__Share *share = job_share(job, shard->slot->device->id);
  share->groups += range_size(groups);
  share->batches++;
  share->busy_ns += elapsed_ns;
  command->started_ns = command->started_ns ? command->started_ns : outcome->started_ns;
  command->ended_ns = MAX(command->ended_ns, outcome->ended_ns);

  uint64_t done = job_groups_done(job);
  double to_go = (double)(grid_groups(&job->grid) - done) / (double)done;
  job->expected_end = loop_now + (uint64_t)MIN(to_go * (double)job_running_ns(job), 1e18);
}

static void operation_failed(struct shard *shard, const struct outcome *outcome,
                             bool host_untouched) {
  struct command *command = shard->split->run.command;
  bool elsewhere = outcome->kind == OPERATION_UNSTARTED || (outcome->blameless && host_untouched);
  if (command->abort.status || command->problem.status || shard->gone)
    return;
  if (elsewhere && !(command->launch.plan.traits & HD__TRAIT__PRINTF))
    shard_lose(shard, outcome->message);
  else
    launch_explain(command, outcome);
}

static void batch_ended(void *context, const struct outcome *outcome) {
  struct shard *shard = context;
  struct split *split = shard->split;
  shard->operations--;
  outcome->worker->output = NULL;
  turn_operation_ended(shard->turn, outcome, false);
  shard->turn = NULL;
  if (outcome->kind == OPERATION_DONE) {
    policy_observe(&shard->pace, range_size(shard->batch), outcome->ended_ns - outcome->started_ns,
                   outcome->copy_back_ns);
    record_batch(shard, shard->batch, outcome);
    return;
  }
  split->may_have_written |= outcome_may_have_run(outcome);
  ranges_add(&split->todo, shard->batch);
  if (outcome->fault_memory)
    bind_memories(shard, outcome->worker);
  operation_failed(shard, outcome, split->private_copies || !shard->slot->device->in_place);
}

static void send_batch(struct turn_request *request, struct turn *turn) {
  struct shard *shard = CONTAINER_OF(request, struct shard, request);
  struct split *split = shard->split;
  struct command *command = split->run.command;
  struct worker *worker = pin_worker(&shard->pin);
  uint64_t size = next_batch_size(shard);
  if (!size || !split->todo.count)
    return;
  struct range next = split->todo.items[0];
  if (size < range_size(next))
    next = grid_trim(&command->launch.grid, (struct range){next.start, next.start + size});
  shard->batch = next;
  shard->turn = turn;
  ranges_remove(&split->todo, next);

  bind_memories(shard, worker);
  if (!command->uses.begun)
    uses_begin(&command->uses);
  launch_send(command, worker, shard->build, next, false, batch_ended, shard);
  turn_add(turn, request->estimate_ns);
  shard->operations++;
  shard->folded = false;
  split->begun = true;
  /* Others may have been leaving groups for it. */
  if (shard->owed_a_batch)
    loop_again();
  shard->owed_a_batch = false;
}

void shard_request_turn(struct shard *shard) {

  uint64_t size = next_batch_size(shard);
  if (!size)
    return;
  uint64_t estimate_ns =
      shard->pace.fixed_ns + (uint64_t)MIN(shard->pace.ns_per_group * (double)size, 1e15);
  command_request_turn(shard->split->run.command, &shard->request, shard->slot, estimate_ns,
                       send_batch);
}

static void fold_ended(void *context, const struct outcome *outcome) {
  struct shard *shard = context;
  shard->operations--;
  if (outcome->kind == OPERATION_CONFLICT)
    shard->split->conflict = true;
  else if (outcome->kind != OPERATION_DONE)
    operation_failed(shard, outcome, true);
}

static void apply_ended(void *context, const struct outcome *outcome) {
  struct shard *shard = context;
  struct command *command = shard->split->run.command;
  shard->operations--;
  command->ended_ns = MAX(command->ended_ns, outcome->ended_ns);
  if (outcome->kind != OPERATION_DONE)
    launch_explain(command, outcome);
}

void shard_merge(struct shard *shard, bool apply) {
  struct split *split = shard->split;
  merge_send(&split->merge, shard->copies, split->run.command, pin_worker(&shard->pin), apply,
             apply ? apply_ended : fold_ended, shard);
  shard->operations += (unsigned)split->merge.count;
  shard->folded = true;
}
