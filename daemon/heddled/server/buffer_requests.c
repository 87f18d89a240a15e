#include "daemon/heddled/server/buffer_requests.h"

#include "daemon/heddled/buffers/copies.h"
#include "daemon/heddled/buffers/kept.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/devices/device.h"
#include "daemon/heddled/queue/job.h"
#include "daemon/heddled/server/chunks.h"
#include "daemon/heddled/server/handles.h"
#include "proto/messages/image.h"
#include "proto/messages/rules.h"
#include "proto/transport/descriptors.h"
#include "proto/transport/memfd.h"

#include <sys/resource.h>
#include <unistd.h>

/* Buffers leave this many descriptors for connections and helpers. */
enum { RESERVED_DESCRIPTORS = 256 };

/* Descriptors are handed out lowest first, so a high one means that few are left. */
static bool descriptors_scarce(int latest) {
  static struct rlimit limit;
  if (!limit.rlim_cur)
    getrlimit(RLIMIT_NOFILE, &limit);
  return (rlim_t)latest + RESERVED_DESCRIPTORS > limit.rlim_cur;
}

static const char *create_slice(struct session *session, uint64_t id,
                                const Hd__CreateBuffer *message) {
  const struct buffer *parent = handle_find(session, message->parent, HANDLE_BUFFER);
  if (!parent || !range_fits(message->offset, message->bytes, range_size(parent->range)))
    return "a slice is not within a buffer of this connection";
  uint64_t start = parent->range.start + message->offset;
  struct range range = {start, start + message->bytes};
  return handle_add(session, id, HANDLE_BUFFER, buffer_slice(parent, range, message->layout));
}

static const char *create_for_remote(struct session *session, uint64_t id,
                                     const Hd__CreateBuffer *message) {
  bool fits = false;
  for (uint32_t i = 0; i < device_count; i++)
    fits |= message->bytes <= devices[i].info->max_buffer_bytes;
  if (!fits || message->has_data != (message->mapping != 0))
    return "a buffer is too large for every device, or has only one of data and a mapping";
  int memfd = memfd_create_sealed(message->bytes);
  if (memfd >= 0 && descriptors_scarce(memfd))
    descriptor_close(&memfd);
  struct buffer *buffer = buffer_admit(session->user, memfd, message);
  const char *wrong = handle_add(session, id, HANDLE_BUFFER, buffer);
  return wrong || !message->mapping ? wrong : chunks_expect(session, message->mapping, buffer);
}

const char *buffer_request_create(struct session *session, uint64_t id,
                                  const Hd__CreateBuffer *message) {
  if (!message->bytes || (message->layout && !layout_valid(message->layout)))
    return "a buffer is empty, or has an invalid layout";
  if (message->layout && message->layout->image &&
      image_bytes(message->layout->image) != message->bytes)
    return "an image is invalid, or does not fill its buffer";
  if (message->parent)
    return create_slice(session, id, message);
  if (session->remote)
    return create_for_remote(session, id, message);

  char filler;
  int memfd;
  if (descriptor_receive(session->side_socket, &filler, 1, &memfd, 0) != 1)
    return "a buffer's memfd was not sent";
  if (memfd >= 0 && !memfd_verify(memfd, message->bytes)) {
    close(memfd);
    return "a buffer is not a sealed memfd of the stated size";
  }
  if (memfd >= 0 && descriptors_scarce(memfd))
    descriptor_close(&memfd);
  return handle_add(session, id, HANDLE_BUFFER, buffer_admit(session->user, memfd, message));
}

static void hand_over(struct session *session, uint64_t id, struct buffer *buffer,
                      struct problem *problem) {
  const char *wrong = handle_add(session, id, HANDLE_BUFFER, buffer_retain(buffer));
  if (wrong) {
    problem_set(problem, HD__STATUS__LIMIT, "%s", wrong);
    return;
  }
  if (!session->remote &&
      descriptor_send(session->side_socket, "", 1, buffer->allocation->memfd, 0) < 0) {
    problem_set(problem, HD__STATUS__SYSTEM, "the daemon cannot pass the buffer on: %m");
    handle_release(session, id);
    return;
  }
  Hd__Opened opened = HD__OPENED__INIT;
  opened.allocation_bytes = buffer->allocation->bytes;
  opened.offset = buffer->range.start;
  opened.bytes = range_size(buffer->range);
  opened.layout = buffer->layout;
  Hd__Reply reply = REPLY(id, OPENED, opened, &opened);
  session_send(session, &reply);
}

static void put(struct session *session, const Hd__KeptPut *message, struct problem *problem) {
  struct buffer *buffer = handle_find(session, message->buffer, HANDLE_BUFFER);
  if (buffer && buffer->refusal)
    problem_set(problem, HD__STATUS__LIMIT, "%s", buffer->refusal);
  else if (!buffer || !label_valid(message->label))
    problem_set(problem, HD__STATUS__INVALID, "the daemon has no such buffer, or the label is bad");
  else
    kept_put(session->user, message->label, buffer, problem);
}

/* A client that runs ahead backs off well before a limit. That leaves room for other clients, which
 * have no released buffers to wait for, and for device copies. */
static bool room_is_short(const struct user *user, const struct allocation *latest) {
  return descriptors_scarce(latest->memfd + RESERVED_DESCRIPTORS) ||
         user->buffers > user_limits(user)->buffers / 2 ||
         user_memory_used(user) > user_limits(user)->memory_bytes / 4;
}

static void confirm(struct session *session, uint64_t handle, struct problem *problem) {
  const struct buffer *buffer = handle_find(session, handle, HANDLE_BUFFER);
  if (!buffer)
    problem_set(problem, HD__STATUS__INVALID, "the daemon has no such buffer");
  else if (buffer->refusal)
    problem_set(problem, HD__STATUS__LIMIT, "%s", buffer->refusal);
  else if (room_is_short(session->user, buffer->allocation))
    problem_set(problem, HD__STATUS__PENDING, "the daemon is short of room for buffers");
}

void buffer_request_shared(struct session *session, const Hd__Request *request) {
  struct problem problem = {0};
  struct buffer *opened = NULL;
  if (request->body_case == HD__REQUEST__BODY_BUFFER_CONFIRM) {
    confirm(session, request->buffer_confirm, &problem);
  } else if (request->body_case == HD__REQUEST__BODY_KEPT_PUT) {
    put(session, request->kept_put, &problem);
  } else if (request->body_case == HD__REQUEST__BODY_KEPT_REMOVE) {
    kept_remove(session->user, request->kept_remove, &problem);
  } else if (request->body_case == HD__REQUEST__BODY_KEPT_OPEN) {
    opened = kept_find(session->user, request->kept_open, &problem);
  } else {
    struct job *job = job_find(session->user, request->job_buffer->job, &problem);
    opened = job ? job_result(job, request->job_buffer->argument, &problem) : NULL;
  }
  if (opened)
    hand_over(session, request->id, opened, &problem);
  if (!opened || problem.status)
    session_answer(session, request->id, &problem);
}
