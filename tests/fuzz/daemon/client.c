#include "tests/fuzz/daemon/client.h"

#include "daemon/heddled/clients/session.h"
#include "proto/base/alloc.h"
#include "proto/messages/rules.h"
#include "proto/transport/address.h"
#include "proto/transport/descriptors.h"
#include "proto/transport/memfd.h"
#include "tests/fuzz/daemon/embedded.h"
#include "tests/fuzz/target.h"

#include <string.h>
#include <sys/socket.h>

enum { READ_BYTES = 4096 };

static int main_socket = -1, side_socket = -1;
static uint64_t last_id;
static struct bytes inbox;

static int dial(int type, const struct sockaddr_un *address) {
  int dialled = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
  REQUIRE(connect(dialled, (const struct sockaddr *)address, sizeof *address) == 0);
  return dialled;
}

void client_connect(const char *url) {
  static uint8_t ticket[TICKET_BYTES];
  struct sockaddr_un address;
  REQUIRE(address_of_side_socket(address_path(url), &address));
  side_socket = dial(SOCK_SEQPACKET, &address);
  REQUIRE(send(side_socket, ticket, sizeof ticket, 0) == sizeof ticket);
  snprintf(address.sun_path, sizeof address.sun_path, "%s", address_path(url));
  main_socket = dial(SOCK_STREAM, &address);

  Hd__Hello hello = HD__HELLO__INIT;
  hello.version = PROTOCOL_VERSION;
  hello.ticket = (ProtobufCBinaryData){sizeof ticket, ticket};
  hello.trace = true;
  Hd__Request request = HD__REQUEST__INIT;
  request.body_case = HD__REQUEST__BODY_HELLO;
  request.hello = &hello;
  last_id = 0;
  client_send(&request);
  while (!client_receive())
    embedded_await();
  REQUIRE(session_count() == 1);
}

/* The daemon would hear of it only by way of nng's threads, at no set time. */
void client_disconnect(void) {
  sessions_close_all();
  descriptor_close(&main_socket);
  descriptor_close(&side_socket);
  bytes_free(&inbox);
}

/* Sending fails once the daemon has closed the connection, as it may. */
void client_send(Hd__Request *request) {
  if (request->id <= last_id)
    request->id = last_id + 1;
  last_id = request->id;
  if (request->body_case == HD__REQUEST__BODY_CREATE_BUFFER && !request->create_buffer->parent) {
    int memfd = memfd_create_sealed(request->create_buffer->bytes);
    descriptor_send(side_socket, "", 1, memfd, MSG_DONTWAIT);
    descriptor_close(&memfd);
  }
  struct bytes frame = {0};
  must_succeed(frame_append(&frame, &request->base));
  send(main_socket, bytes_front(&frame), bytes_length(&frame), MSG_DONTWAIT | MSG_NOSIGNAL);
  bytes_free(&frame);
}

bool client_receive(void) {
  for (ssize_t got; (got = recv(main_socket, must(bytes_reserve(&inbox, READ_BYTES)), READ_BYTES,
                                MSG_DONTWAIT)) > 0;)
    inbox.end += (size_t)got;
  struct arena arena = {0};
  enum frame_result result;
  bool any = false;
  for (void *reply;
       (result = frame_take(&inbox, &hd__reply__descriptor, &arena, &reply)) == FRAME_OK;)
    any = true;
  REQUIRE(result == FRAME_INCOMPLETE);
  arena_free(&arena);
  return any;
}
