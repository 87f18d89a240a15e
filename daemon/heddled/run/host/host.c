#include "daemon/heddled/run/host/host.h"

#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/run/execution.h"

#include <sys/param.h>
#include <unistd.h>

struct host_run {
  struct run run;
  uint64_t sent_bytes; /* of a map's range, to a remote client */
};

static bool send_chunk(struct host_run *host, const struct use *use) {
  const struct command *command = host->run.command;
  static uint8_t data[MAX_CHUNK_BYTES];
  Hd__Chunk chunk = HD__CHUNK__INIT;
  chunk.queue = command->queue->id;
  chunk.offset = use->range.start + host->sent_bytes;
  size_t size = MIN(use->range.end - chunk.offset, MAX_CHUNK_BYTES);
  if (pread(use->buffer->allocation->memfd, data, size, (off_t)chunk.offset) != (ssize_t)size)
    return false;
  if (all_zeros(data, size))
    chunk.zeros = size;
  else
    chunk.data = (ProtobufCBinaryData){size, data};
  Hd__Reply reply = REPLY(command->id, CHUNK, chunk, &chunk);
  session_send(command->session, &reply);
  host->sent_bytes += size;
  return true;
}

/* Sends a remote client the next part of the range, as fast as it reads. Returns READY once all has
 * gone, or if none has to. */
static enum readiness send_chunks(struct host_run *host) {
  struct command *command = host->run.command;
  const struct use *use = &command->uses.items[0];
  if (!command->session->remote || use->overwrites)
    return READY;
  /* The end of the write under way begins another pass. */
  if (session_congested(command->session))
    return NOT_YET;
  if (!send_chunk(host, use)) {
    problem_set(&command->problem, HD__STATUS__SYSTEM, "the daemon cannot read a buffer: %m");
    return FAILED;
  }
  if (host->sent_bytes == range_size(use->range))
    return READY;
  loop_again();
  return NOT_YET;
}

static enum readiness run_map(struct host_run *host) {
  struct command *command = host->run.command;
  struct uses *uses = &command->uses;
  struct mapping *mapping = command->map.mapping;
  if (!command_lock(command))
    return NOT_YET;
  if (!command->started_ns)
    command->started_ns = loop_now;
  AWAIT(uses_fetch(uses, NULL, command_tag(command), &command->problem));
  AWAIT(send_chunks(host));
  if (!mapping) {
    uses_begin(uses);
    command_hand_to_host(command);
    return NOT_YET;
  }
  mapping->granted = true;
  if (uses->items[0].overwrites && !command->queue->allow_mapped)
    allocation_lose(mapping->buffer->allocation, mapping->range,
                    "they were mapped to be overwritten, and not unmapped");
  else
    uses_commit(uses, NULL);
  return READY;
}

/* Even on a queue that has failed, what the host wrote counts. */
static enum readiness run_unmap(struct command *command) {
  if (command->map.host_stores && command->map.mapping->granted && !command->session->closed) {
    command_hand_to_host(command);
    return NOT_YET;
  }
  mapping_end(command->map.mapping, !command->map.host_stores);
  return READY;
}

static enum readiness prepare(struct run *run) {
  struct command *command = run->command;
  if (!command_is_oldest(command))
    return NOT_YET;
  enum readiness readiness = order_check(command);
  return readiness == FAILED && command->kind == COMMAND_UNMAP ? READY : readiness;
}

static bool has_begun(const struct run *run) {
  return run->command->state == COMMAND_WITH_HOST;
}

static enum readiness advance(struct run *run) {
  if (has_begun(run))
    return NOT_YET;
  if (run->command->kind == COMMAND_MAP)
    return run_map(CONTAINER_OF(run, struct host_run, run));
  return run->command->kind == COMMAND_UNMAP ? run_unmap(run->command) : READY;
}

const struct runner host_runner = {
    .initial_bytes = sizeof(struct host_run),
    .prepare = prepare,
    .advance = advance,
    .has_begun = has_begun,
};
