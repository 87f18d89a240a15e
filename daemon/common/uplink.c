#include "daemon/common/uplink.h"

#include "proto/base/alloc.h"
#include "proto/transport/descriptors.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024, GATHERED_BYTES = 32 * 1024 };

void uplink_open(struct uplink *link) {
  *link = (struct uplink){.socket = UPLINK_DESCRIPTOR};
  fcntl(link->socket, F_SETFD, FD_CLOEXEC);
  prctl(PR_SET_PDEATHSIG, SIGKILL);

  /* A daemon that died before the line above sends no signal, but has closed its end. */
  struct pollfd hangup = {.fd = link->socket};
  if (poll(&hangup, 1, 0) > 0)
    _exit(EXIT_FAILURE);
}

void *uplink_receive(struct uplink *link, const ProtobufCMessageDescriptor *type) {
  for (;;) {
    void *message;
    enum frame_result result = frame_take(&link->input, type, &link->arena, &message);
    if (result != FRAME_INCOMPLETE)
      return result == FRAME_OK ? message : NULL;

    int descriptor;
    uint8_t *room = must(bytes_reserve(&link->input, READ_BYTES));
    ssize_t received = descriptor_receive(link->socket, room, READ_BYTES, &descriptor, 0);
    if (received <= 0)
      return NULL;
    link->input.end += (size_t)received;
    if (descriptor >= 0)
      must_succeed(bytes_append(&link->descriptors, &descriptor, sizeof descriptor));
  }
}

int uplink_take_descriptor(struct uplink *link) {
  int descriptor = -1;
  if (bytes_length(&link->descriptors)) {
    memcpy(&descriptor, bytes_front(&link->descriptors), sizeof descriptor);
    bytes_consume(&link->descriptors, sizeof descriptor);
  }
  return descriptor;
}

/* Gathers a frame's pieces, so that a small message takes one system call. */
struct sender {
  ProtobufCBuffer base;
  int socket;
  bool failed;
  size_t used;
  uint8_t gathered[GATHERED_BYTES];
};

static void send_all(struct sender *sender, const uint8_t *data, size_t size) {
  while (size && !sender->failed) {
    ssize_t sent = descriptor_send(sender->socket, data, size, -1, 0);
    sender->failed = sent < 0;
    data += MAX(sent, 0);
    size -= (size_t)MAX(sent, 0);
  }
}

static void add_piece(ProtobufCBuffer *buffer, size_t size, const uint8_t *data) {
  struct sender *sender = (struct sender *)buffer;
  if (size > GATHERED_BYTES - sender->used) {
    send_all(sender, sender->gathered, sender->used);
    sender->used = 0;
  }
  if (size > GATHERED_BYTES) {
    send_all(sender, data, size);
  } else if (size) {
    memcpy(sender->gathered + sender->used, data, size);
    sender->used += size;
  }
}

bool uplink_send(struct uplink *link, const ProtobufCMessage *message) {
  struct sender sender; /* without an initialiser, which would clear `gathered` */
  sender.base.append = add_piece;
  sender.socket = link->socket;
  sender.failed = false;
  sender.used = 0;
  if (!frame_write(&sender.base, message))
    return false;
  send_all(&sender, sender.gathered, sender.used);
  return !sender.failed;
}

void uplink_close(struct uplink *link) {
  for (int descriptor; (descriptor = uplink_take_descriptor(link)) >= 0;)
    close(descriptor);
  descriptor_close(&link->socket);
  bytes_free(&link->input);
  bytes_free(&link->descriptors);
  arena_free(&link->arena);
}
