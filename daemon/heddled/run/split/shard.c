#include "daemon/heddled/buffers/copies.h"
#include "daemon/heddled/run/execution.h"
#include "daemon/heddled/run/split/stage.h"
#include "proto/base/alloc.h"

#include <sys/param.h>

struct worker *lane_worker(const struct lane *lane) {
  struct worker *worker = lane->seat->worker;
  return worker && worker->serial == lane->worker_serial && !worker->dead ? worker : NULL;
}

bool lane_has_room(const struct lane *lane) {
  return !lane->gone && !lane->steps;
}

void lane_undo(struct lane *lane) {
  struct job *job = lane->split->command->launch.job;
  if (lane->ran.count)
    job_share(job, lane->seat->device->id)->groups -= ranges_size(&lane->ran);
  ranges_add_all(&lane->split->todo, &lane->ran);
  ranges_clear(&lane->ran);
}

void lane_leave(struct lane *lane) {
  struct worker *worker = lane_worker(lane);
  merge_detach(&lane->split->merge, lane->copies, worker);
  if (worker)
    worker->copy_bytes -= lane->private_bytes;
  lane->private_bytes = 0;
  lane->reserved = false;
  lane->copies = NULL;
  lane->seat->pins -= lane->worker_serial != 0;
  lane->worker_serial = 0;
  ranges_clear(&lane->ran);
}

void lane_lose(struct lane *lane, const char *cause) {
  struct split *split = lane->split;
  const struct device *device = lane->seat->device;
  if (split->private_copies || !device->in_place) {
    AUTO_FREE char *note = xformat("device %u was lost, and its groups ran again", device->id);
    if (lane->worker_serial)
      job_note(split->command->launch.job, note);
    lane_undo(lane);
  }
  lane_leave(lane);
  lane->gone = true;
  lane->owed_a_batch = false;
  problem_clear(&split->loss);
  problem_set(&split->loss, HD__STATUS__DEVICE_FAILED, "kernel %s failed: %s",
              split->command->launch.kernel->name, cause);
  /* Lanes that have had their look in this pass may now have more to do. */
  loop_again();
}

enum readiness lane_join(struct lane *lane) {
  struct command *command = lane->split->command;
  struct problem problem = {0};
  struct worker *worker = lane_worker(lane);
  enum readiness readiness = READY;
  if (!worker)
    readiness = pool_worker(lane->seat, lane->build->id, &command->uses, &worker, &problem);
  if (readiness == READY && !lane->worker_serial) {
    lane->worker_serial = worker->serial;
    lane->seat->pins++;
  }
  lane->seat->wanted_pass = loop_pass;
  if (readiness == READY)
    readiness = worker_is_ending(worker)
                    ? NOT_YET
                    : build_load(lane->build, worker, &lane->load_tries, &problem);
  if (readiness == READY && !lane->reserved) {
    readiness = copies_reserve(&command->uses, worker,
                               lane->split->private_copies ? &lane->private_bytes : NULL, &problem);
    lane->reserved = readiness == READY;
  }
  if (readiness == FAILED && (lane->owed_a_batch || lane->split->lane_count == 1))
    problem_copy(&command->problem, &problem);
  if (readiness == FAILED)
    lane_lose(lane, problem.message);
  problem_clear(&problem);
  return readiness;
}

/* Each lane that must take part is left its share of a small job. */
static uint64_t next_batch_size(const struct lane *lane) {
  const struct split *split = lane->split;
  struct pace paces[MAX_DEVICES];
  size_t count = 0;
  size_t self = 0;
  uint64_t owed = 0;
  for (const struct lane *other = split->lanes; other < split->lanes + split->lane_count; other++) {
    self = other == lane ? count : self;
    owed += other != lane && other->owed_a_batch;
    if (!other->gone)
      paces[count++] = other->pace;
  }
  uint64_t left = ranges_size(&split->todo);
  uint64_t groups = grid_groups(&split->command->launch.grid);
  uint64_t most = count > 1 ? policy_largest_shared_batch(groups, split->expected_ns)
                            : policy_largest_batch(groups, split->expected_ns);
  uint64_t size = policy_batch(paces, count, self, left, most);
  if (lane->owed_a_batch)
    return MIN(size, MAX(left / (owed + 1), 1));
  return MIN(size, left - MIN(owed, left));
}

/* Points the launch's arguments at this lane's memories. */
static void bind_memories(struct lane *lane, struct worker *worker) {
  struct split *split = lane->split;
  struct command *command = split->command;
  struct trace_tag tag = command_tag(command);
  if (split->private_copies && !lane->copies)
    lane->copies = merge_attach(&split->merge, worker, tag);
  FOR_EACH_USE (use, &command->uses) {
    uint64_t memory = merge_memory(&split->merge, lane->copies, use);
    command->launch.words[3 * (use - command->uses.items)] =
        memory ? memory : use_stage(use, worker, tag);
  }
}

static void record_batch(struct lane *lane, struct range groups, const struct outcome *outcome) {
  struct command *command = lane->split->command;
  struct job *job = command->launch.job;
  uint64_t elapsed_ns = outcome->ended_ns - outcome->started_ns;
  ranges_add(&lane->ran, groups);
  Hd__Share *share = job_share(job, lane->seat->device->id);
  share->groups += range_size(groups);
  share->batches++;
  share->busy_ns += elapsed_ns;
  command->started_ns = command->started_ns ? command->started_ns : outcome->started_ns;
  command->ended_ns = MAX(command->ended_ns, outcome->ended_ns);

  uint64_t done = job_groups_done(job);
  double to_go = (double)(grid_groups(&job->grid) - done) / (double)done;
  job->expected_end = loop_now + (uint64_t)MIN(to_go * (double)job_running_ns(job), 1e18);
}

static void step_failed(struct lane *lane, const struct outcome *outcome, bool host_untouched) {
  struct command *command = lane->split->command;
  bool elsewhere = outcome->kind == STEP_UNSTARTED || (outcome->blameless && host_untouched);
  if (command->stop.status || command->problem.status || lane->gone)
    return;
  if (elsewhere && !(command->launch.traits & HD__TRAIT__PRINTF))
    lane_lose(lane, outcome->message);
  else
    launch_explain(command, outcome);
}

static void batch_ended(void *context, const struct outcome *outcome) {
  struct lane *lane = context;
  struct split *split = lane->split;
  lane->steps--;
  outcome->worker->printer = NULL;
  turn_step_ended(lane->turn, outcome, false);
  lane->turn = NULL;
  if (outcome->kind == STEP_DONE) {
    policy_observe(&lane->pace, range_size(lane->batch), outcome->ended_ns - outcome->started_ns,
                   outcome->copy_back_ns);
    record_batch(lane, lane->batch, outcome);
    return;
  }
  split->harmed |= outcome_may_have_run(outcome);
  ranges_add(&split->todo, lane->batch);
  if (outcome->fault_memory)
    bind_memories(lane, outcome->worker);
  step_failed(lane, outcome, split->private_copies || !lane->seat->device->in_place);
}

static void send_batch(struct bid *bid, struct turn *turn) {
  struct lane *lane = CONTAINER_OF(bid, struct lane, bid);
  struct split *split = lane->split;
  struct command *command = split->command;
  struct worker *worker = lane_worker(lane);
  uint64_t size = next_batch_size(lane);
  if (!size || !split->todo.count)
    return;
  struct range next = split->todo.items[0];
  if (size < range_size(next))
    next = grid_trim(&command->launch.grid, (struct range){next.start, next.start + size});
  lane->batch = next;
  lane->turn = turn;
  ranges_remove(&split->todo, next);

  bind_memories(lane, worker);
  if (!command->uses.begun)
    uses_begin(&command->uses);
  launch_send(command, worker, lane->build, next, batch_ended, lane);
  turn_add(turn, bid->estimate_ns);
  lane->steps++;
  lane->folded = false;
  split->begun = true;
  /* Others may have been leaving groups for it. */
  if (lane->owed_a_batch)
    loop_again();
  lane->owed_a_batch = false;
}

void lane_bid(struct lane *lane) {
  const struct queue *queue = lane->split->command->queue;
  uint64_t size = next_batch_size(lane);
  if (!size || !turns_open(lane_worker(lane), queue))
    return;
  uint64_t estimate_ns =
      lane->pace.fixed_ns + (uint64_t)MIN(lane->pace.ns_per_group * (double)size, 1e15);
  lane->bid =
      (struct bid){lane->seat, queue, queue->priority, estimate_ns, lane->bid.since, send_batch};
  turns_bid(&lane->bid);
}

static void fold_ended(void *context, const struct outcome *outcome) {
  struct lane *lane = context;
  lane->steps--;
  if (outcome->kind == STEP_CONFLICT)
    lane->split->conflict = true;
  else if (outcome->kind != STEP_DONE)
    step_failed(lane, outcome, true);
}

static void apply_ended(void *context, const struct outcome *outcome) {
  struct lane *lane = context;
  struct command *command = lane->split->command;
  lane->steps--;
  command->ended_ns = MAX(command->ended_ns, outcome->ended_ns);
  if (outcome->kind != STEP_DONE)
    launch_explain(command, outcome);
}

void lane_merge(struct lane *lane, bool apply) {
  struct split *split = lane->split;
  merge_send(&split->merge, lane->copies, split->command, lane_worker(lane), apply,
             apply ? apply_ended : fold_ended, lane);
  lane->steps += (unsigned)split->merge.count;
  lane->folded = true;
}
