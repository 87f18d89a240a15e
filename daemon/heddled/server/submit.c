#include "daemon/heddled/server/submit.h"

#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/queue/command.h"
#include "daemon/heddled/queue/quota.h"
#include "daemon/heddled/run/debug/resumable.h"
#include "daemon/heddled/run/host/host.h"
#include "daemon/heddled/run/scheduler/fallback.h"
#include "daemon/heddled/run/unsplit/unsplit.h"
#include "daemon/heddled/server/handles.h"
#include "proto/base/alloc.h"
#include "proto/messages/image.h"

const char *submit_queue(struct session *session, uint64_t id, const Hd__CreateQueue *message) {
  uint64_t seen = 0;
  for (size_t i = 0; i < message->n_devices; i++) {
    if (message->devices[i] >= device_count || seen >> message->devices[i] & 1)
      return "a queue names a device twice, or one that does not exist";
    seen |= UINT64_C(1) << message->devices[i];
  }
  if (message->priority < -1 || message->priority > 1)
    return "a queue has an unknown priority";

  struct queue *queue = xalloc(1, sizeof *queue);
  queue->references = 1;
  queue->session = session_retain(session);
  queue->id = id;
  queue->priority = message->priority;
  queue->automatic = !message->n_devices;
  queue->allow_mapped = message->allow_mapped;
  queue->report_starts = message->report_starts;
  for (size_t i = 0; i < message->n_devices; i++)
    queue->devices[queue->device_count++] = &devices[message->devices[i]];
  for (uint32_t device = 0; queue->automatic && device < device_count; device++)
    if (devices[device].info->automatic)
      queue->devices[queue->device_count++] = &devices[device];
  return handle_add(session, id, HANDLE_QUEUE, queue);
}

/* `bytes` of UINT64_MAX means the whole buffer. Returns false if there is no such range. */
static bool set_use(struct command *command, size_t index, uint64_t handle, uint64_t offset,
                    uint64_t bytes, bool writes) {
  struct buffer *buffer = handle_find(command->session, handle, HANDLE_BUFFER);
  if (!buffer)
    return false;
  bytes = bytes == UINT64_MAX ? range_size(buffer->range) : bytes;
  if (!bytes || !range_fits(offset, bytes, range_size(buffer->range)))
    return false;
  if (!buffer->allocation) {
    problem_set(&command->problem, HD__STATUS__LIMIT, "%s", buffer->refusal);
    return true;
  }
  uint64_t start = buffer->range.start + offset;
  command->uses.items[index] = (struct use){
      .buffer = buffer_retain(buffer), .range = {start, start + bytes}, .writes = writes};
  return true;
}

static const char *bind_arguments(struct command *command, const Hd__Launch *message) {
  struct launch *launch = &command->launch;
  uint64_t value_bytes = 0;
  for (size_t i = 0; i < message->n_arguments; i++) {
    const Hd__Argument *argument = launch->kernel->arguments[i];
    uint64_t given = message->arguments[i];
    uint64_t *words = &launch->words[3 * i];
    if (argument->kind == HD__ARGUMENT__KIND__VALUE) {
      if (!given || !range_fits(value_bytes, given, message->values.len))
        return "a launch lacks the bytes of a value";
      value_bytes += given;
      words[0] = HD__WORD__VALUE_BYTES;
      words[2] = given;
    } else if (argument->kind == HD__ARGUMENT__KIND__LOCAL) {
      words[0] = HD__WORD__LOCAL_BYTES;
      words[2] = given;
    } else if (argument->kind == HD__ARGUMENT__KIND__SAMPLER) {
      if (given >= SAMPLER_WORD_COUNT)
        return "a launch has an unknown sampler";
      words[0] = HD__WORD__SAMPLER_WORD;
      words[1] = given;
    } else if (given && !set_use(command, i, given, 0, UINT64_MAX, argument->may_write)) {
      return "a launch has an argument that is no buffer of this connection";
    } else if (argument->kind == HD__ARGUMENT__KIND__IMAGE && !launch_bind_image(command, i)) {
      return "a launch has an argument that is no image of the right type";
    } else {
      struct use *use = &command->uses.items[i];
      use->name = argument->name;
      words[1] = use->range.start;
      words[2] = range_size(use->range);
    }
  }
  return NULL;
}

static const char *bind_labels(struct command *command, const Hd__Launch *message) {
  if (message->n_keep)
    command->launch.labels = xalloc(message->n_arguments, sizeof(char *));
  for (size_t i = 0; i < message->n_keep; i++) {
    const Hd__Keep *keep = message->keep[i];
    if (keep->argument >= message->n_arguments || !label_valid(keep->label) ||
        (!command->uses.items[keep->argument].buffer && !command->problem.status))
      return "a launch keeps what is no buffer, or under a bad label";
    char **label = &command->launch.labels[keep->argument];
    if (*label)
      problem_set(&command->problem, HD__STATUS__INVALID, "argument '%s' is kept twice",
                  command->launch.kernel->arguments[keep->argument]->name);
    else
      *label = xstrdup(keep->label);
  }
  return NULL;
}

static const char *parse_launch(struct session *session, uint64_t id, const Hd__Launch *message,
                                struct command **made) {
  struct program *program = handle_find(session, message->program, HANDLE_PROGRAM);
  const Hd__Reflection *reflection = program ? program->first->entry->reflection : NULL;
  if (!reflection || message->kernel >= reflection->n_kernels)
    return "a launch names no kernel of this connection";
  const Hd__Kernel *kernel = reflection->kernels[message->kernel];
  if (message->n_arguments != kernel->n_arguments || message->values.len > MAX_VALUE_BYTES)
    return "a launch has the wrong number of arguments, or too large ones";

  size_t word_bytes = 3 * sizeof(uint64_t) * message->n_arguments;
  struct command *command = *made =
      command_create(session, COMMAND_LAUNCH, id, &unsplit_runner, message->n_arguments,
                     word_bytes + message->values.len);
  struct launch *launch = &command->launch;
  launch->program = program_retain(program);
  launch->kernel = kernel;
  launch->timeout_ns = message->timeout_ns;
  launch->grouping = message->grouping;
  launch->cut_sparingly = message->cut_sparingly;
  launch->words = (uint64_t *)(command->uses.items + command->uses.count);
  launch->values =
      (ProtobufCBinaryData){message->values.len, (uint8_t *)launch->words + word_bytes};
  if (message->values.len)
    memcpy(launch->values.data, message->values.data, message->values.len);
  if (!grid_from_launch(message, &launch->grid))
    return "a launch has an invalid grid";
  const char *wrong = bind_arguments(command, message);
  return wrong ? wrong : bind_labels(command, message);
}

/* Returns NULL if the launch is to run natively, or has a problem. `asked` may be NULL. */
static struct run *make_resumable(struct command *command, const Hd__Resume *asked) {
  if (asked)
    return asked->native_fallback ? fallback_create(command, asked, &command->problem)
                                  : resumable_create(command, asked, &command->problem);
  if (!resumable_is_needed(&command->launch))
    return NULL;
  /* With checks of no kind, a thread skips a stray access, where it would otherwise stop. */
  Hd__Checks no_kinds = HD__CHECKS__INIT;
  Hd__Resume resume = HD__RESUME__INIT;
  resume.checks = &no_kinds;
  return fallback_create(command, &resume, &command->problem);
}

static void create_job(struct command *command, const struct queue *queue,
                       const Hd__Launch *message) {
  bool detach = message->detach;
  struct launch *launch = &command->launch;
  struct user *user = command->session->user;
  const struct build *first = launch->program->first;
  struct job *job = job_create(user, launch->kernel->name, first->entry->path, &launch->grid);
  launch->job = job;
  job->command = command;
  job->priority = queue->priority;
  job->cache_hit = first->cache_hit;
  job->tuned = message->tuned;
  job->tag = message->tag;
  job->waiting_for = "earlier commands";
  FOR_EACH_USE (use, &command->uses)
    job->memory_bytes += range_size(use->range);
  quota_admit(command, &command->problem);
  struct run *resumable = command->problem.status ? NULL : make_resumable(command, message->resume);
  command->run = resumable ? resumable : command->run;
  if (detach && user->detached_jobs >= MAX_DETACHED_JOBS)
    problem_set(&command->problem, HD__STATUS__LIMIT,
                "a user can have %d detached jobs; cancel those whose results are done with",
                MAX_DETACHED_JOBS);
  if (!detach || command->problem.status) {
    job->listener = command->session;
    return;
  }
  job_detach(job, &command->uses);
  if (message->tethered)
    job_tether(job, command->session);
  command->order.needed = true;
  owner_drop(command->owner);
  command->owner = owner_create(user);
}

static bool set_place(struct command *command, size_t index, const Hd__Copy *copy,
                      const Hd__Place *place, Hd__Place *stored) {
  uint64_t span =
      place ? box_span(copy->width, copy->height, copy->depth, place->row_pitch, place->slice_pitch)
            : 0;
  if (!span || span == UINT64_MAX ||
      !set_use(command, index, place->buffer, place->offset, span, index == 1))
    return false;
  struct use *use = &command->uses.items[index];
  use->overwrites = use->writes && span == copy->width * copy->height * copy->depth;
  hd__place__init(stored);
  stored->offset = use->range.start;
  stored->row_pitch = place->row_pitch;
  stored->slice_pitch = place->slice_pitch;
  return true;
}

static const char *parse_copy(struct command *command, const Hd__Copy *message) {
  Hd__Copy *copy = &command->copy.message;
  hd__copy__init(copy);
  copy->source = &command->copy.source;
  copy->target = &command->copy.target;
  copy->width = message->width;
  copy->height = message->height;
  copy->depth = message->depth;
  return set_place(command, 0, copy, message->source, copy->source) &&
                 set_place(command, 1, copy, message->target, copy->target)
             ? NULL
             : "a copy has an invalid region";
}

static const char *parse_fill(struct command *command, const Hd__Fill *message) {
  if (!fill_valid(message->offset, message->bytes, message->pattern.len) ||
      !set_use(command, 0, message->buffer, message->offset, message->bytes, true))
    return "a fill has an invalid range or pattern";
  command->uses.items[0].overwrites = true;
  command->fill.pattern_bytes = message->pattern.len;
  memcpy(command->fill.pattern, message->pattern.data, message->pattern.len);
  return NULL;
}

static const char *parse_map(struct command *command, const Hd__Map *message) {
  bool writes = message->access != HD__MAP__ACCESS__READ;
  if (!set_use(command, 0, message->buffer, message->offset, message->bytes, writes))
    return "a map has an invalid range";
  struct use *use = &command->uses.items[0];
  use->overwrites = message->access == HD__MAP__ACCESS__DISCARD;
  const Hd__Rows *rows = message->written;
  if (rows && box_span(rows->width, rows->height, rows->depth, rows->row_pitch,
                       rows->slice_pitch) != message->bytes)
    return "a map has rows that do not span its range";
  if (rows)
    command->map.written =
        (struct rows){rows->width, rows->height, rows->depth, rows->row_pitch, rows->slice_pitch};
  if (!message->mapping)
    return NULL;
  command->map.mapping = mapping_create(use->buffer, use->range, writes);
  return handle_add(command->session, message->mapping, HANDLE_MAPPING,
                    mapping_retain(command->map.mapping));
}

static const char *parse_unmap(struct command *command, uint64_t handle) {
  command->map.mapping = handle_find(command->session, handle, HANDLE_MAPPING);
  if (!command->map.mapping)
    return "an unmap names no mapping";
  mapping_retain(command->map.mapping);
  handle_release(command->session, handle);
  return NULL;
}

/* `*made` may be set even if the message is wrong. */
static const char *parse(struct session *session, uint64_t id, const Hd__Command *message,
                         struct command **made) {
  switch (message->action_case) {
  case HD__COMMAND__ACTION_LAUNCH:
    return parse_launch(session, id, message->launch, made);
  case HD__COMMAND__ACTION_COPY:
    return parse_copy(*made = command_create(session, COMMAND_COPY, id, &unsplit_runner, 2, 0),
                      message->copy);
  case HD__COMMAND__ACTION_FILL:
    return parse_fill(*made = command_create(session, COMMAND_FILL, id, &unsplit_runner, 1, 0),
                      message->fill);
  case HD__COMMAND__ACTION_MAP:
    return parse_map(*made = command_create(session, COMMAND_MAP, id, &host_runner, 1, 0),
                     message->map);
  case HD__COMMAND__ACTION_UNMAP:
    return parse_unmap(*made = command_create(session, COMMAND_UNMAP, id, &host_runner, 0, 0),
                       message->unmap);
  case HD__COMMAND__ACTION_PREFETCH:
    *made = command_create(session, COMMAND_PREFETCH, id, &unsplit_runner, 1, 0);
    return set_use(*made, 0, message->prefetch, 0, UINT64_MAX, false)
               ? NULL
               : "a prefetch names no buffer";
  default:
    *made = command_create(session, COMMAND_MARKER, id, &host_runner, 0, 0);
    if (message->action_case != HD__COMMAND__ACTION_MARKER)
      problem_set(&(*made)->problem, HD__STATUS__UNSUPPORTED,
                  "heddled " HEDDLE_VERSION " does not know this command");
    return NULL;
  }
}

static void add_wait_list(struct command *command, const Hd__Command *message) {
  if (*message->doomed)
    problem_set(&command->problem, HD__STATUS__DEPENDENCY_FAILED,
                "not run, because an event that it waited for failed: %.4000s", message->doomed);
  if (message->n_after)
    command->order.after = xalloc(message->n_after, sizeof(struct command *));
  for (size_t i = 0; i < message->n_after; i++) {
    struct command *earlier = command_find_event(command->session, message->after[i]);
    if (!earlier)
      continue;
    earlier->order.awaited = true;
    command->order.after[command->order.after_count++] = command_retain(earlier);
  }
}

static bool too_many_events(const struct session *session) {
  return HASH_COUNT(session->events) >= MAX_OBJECTS + MAX_PENDING_COMMANDS;
}

const char *submit_command(struct session *session, uint64_t id, const Hd__Command *message) {
  struct queue *queue = handle_find(session, message->queue, HANDLE_QUEUE);
  if (!queue)
    return "a command names no queue of this connection";
  if (session->pending_commands >= 2 * (size_t)MAX_PENDING_COMMANDS ||
      message->n_after > MAX_WAIT_LIST || too_many_events(session))
    return "too many commands or events are pending";

  struct command *command = NULL;
  const char *wrong = parse(session, id, message, &command);
  if (wrong) {
    if (command)
      command_drop(command);
    return wrong;
  }
  command->order.epoch = message->epoch;
  command->report = message->report;
  if (command->kind == COMMAND_UNMAP)
    command->map.host_stores = message->wants_turn;
  add_wait_list(command, message);
  if (command->kind == COMMAND_LAUNCH)
    create_job(command, queue, message->launch);
  command_enter(command, queue);
  return NULL;
}

const char *submit_user_event(struct session *session, uint64_t id) {
  if (too_many_events(session))
    return "too many events are pending";
  struct command *command = command_create(session, COMMAND_USER_EVENT, id, NULL, 0, 0);
  command->report = true;
  command_enter(command, NULL);
  return NULL;
}

const char *submit_signal(struct session *session, const Hd__Signal *message) {
  struct command *command = command_find_event(session, message->event);
  if (!command || (command->kind != COMMAND_USER_EVENT && command->state != COMMAND_WITH_HOST))
    return "a signal names no event that is waiting for one";
  if (command->kind == COMMAND_MAP)
    uses_commit(&command->uses, NULL);
  else if (command->kind == COMMAND_UNMAP)
    mapping_end(command->map.mapping, true);
  else if (message->outcome)
    problem_set(&command->problem, message->outcome, "the program failed a user event");
  command_end(command);
  return NULL;
}
