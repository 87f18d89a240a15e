#include "daemon/base/uplink.h"

#include "daemon/base/alloc.h"
#include "proto/descriptors.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024 };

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

bool uplink_send(struct uplink *link, const ProtobufCMessage *message) {
  if (!frame_append(&link->output, message))
    return false;
  while (bytes_length(&link->output)) {
    ssize_t sent = descriptor_send(link->socket, bytes_front(&link->output),
                                   bytes_length(&link->output), -1, 0);
    if (sent < 0)
      return false;
    bytes_consume(&link->output, (size_t)sent);
  }
  return true;
}

void uplink_close(struct uplink *link) {
  for (int descriptor; (descriptor = uplink_take_descriptor(link)) >= 0;)
    close(descriptor);
  descriptor_close(&link->socket);
  bytes_free(&link->input);
  bytes_free(&link->output);
  bytes_free(&link->descriptors);
  arena_free(&link->arena);
}
