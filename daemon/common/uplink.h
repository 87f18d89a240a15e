/* The connection of a helper program, a worker or a compiler, to the daemon that started it. It is
 * one end of a socketpair, which the helper inherits as descriptor 3. It carries framed protobuf
 * messages, and descriptors beside them. Every call blocks. */
#pragma once

#include "proto/transport/frame.h"

enum { UPLINK_DESCRIPTOR = 3 };

/* All zeros but for `socket` is a fresh one. */
struct uplink {
  int socket;
  struct bytes input;
  struct bytes descriptors; /* those received and not yet taken, oldest first */
  struct arena arena;
};

/* Takes over descriptor 3, and arranges for this process to die with the daemon. */
void uplink_open(struct uplink *link);

/* The next message, valid until the next call. NULL once the daemon has hung up. */
void *uplink_receive(struct uplink *link, const ProtobufCMessageDescriptor *type);

/* The oldest descriptor that came with a message, or -1. The caller owns it. */
int uplink_take_descriptor(struct uplink *link);

/* False if the message is too large for a frame, or the daemon has hung up. This allocates nothing,
 * so a signal handler may report a crash through it, even one that has damaged the heap. */
bool uplink_send(struct uplink *link, const ProtobufCMessage *message);

void uplink_close(struct uplink *link);
