/* Byte streams between clients and the daemon, over Unix sockets or TCP.
 *
 * A client dials a URL, and the daemon accepts from a listener; both get a `struct stream`. Reads
 * and writes are asynchronous: one call starts the operation, a callback says that it has finished,
 * and a second call collects the result. A caller without callbacks just waits in the second call:
 *
 *   stream_start_write(stream, data, size);
 *   size_t written = stream_finish_write(stream);
 *
 * At most one read and one write may be under way on a stream, and either may move fewer bytes than
 * asked for. What a peer sends just before it hangs up may be lost. Functions that return int give
 * 0, or an error for stream_error(). A tls+tcp:// URL gives only the TCP stream; tls.h makes the
 * bytes that go over it.
 *
 * The work is done by nng. No other module calls it, because its version 2 renames most calls. Its
 * plain streams are used, and not its REQ/REP protocol, which in nng 1.5 runs requests again, drops
 * replies, and stops accepting after a client connects and closes at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct stream;
struct listener;

/* Called on one of nng's threads when an operation has finished. It must not block. */
struct stream_callback {
  void (*call)(void *context);
  void *context;
};

const char *stream_error(int error);

/* Whether the error means that nobody listens at the address. */
bool stream_error_is_absence(int error);

/* Connects to `url`, waiting until the deadline at most. The stream has no callbacks. */
int stream_dial(const char *url, uint64_t deadline_ns, struct stream **dialled);

/* `data` must stay valid until the operation has finished. */
void stream_start_read(struct stream *stream, void *data, size_t size);
void stream_start_write(struct stream *stream, const void *data, size_t size);

/* The bytes moved, or 0 once the stream has ended. These wait if the operation has not finished. */
size_t stream_finish_read(struct stream *stream);
size_t stream_finish_write(struct stream *stream);

/* Move as many bytes as can be moved without waiting, and return the count. It may be 0, as it is
 * once the stream has ended. These are quicker than the calls above, because they wake none of
 * nng's threads. No operation in the same direction may be under way. */
size_t stream_try_read(struct stream *stream, void *data, size_t size);
size_t stream_try_write(struct stream *stream, const void *data, size_t size);

/* Reads and waits, on a stream without callbacks. Gives 0 at the deadline too. */
size_t stream_read_until(struct stream *stream, void *data, size_t size, uint64_t deadline_ns);

/* The user at the other end of a Unix socket, as the kernel reports it. */
int stream_peer_uid(struct stream *stream, uid_t *uid);

/* A TCP peer's address, for the log. */
enum { STREAM_PEER_BYTES = 48 };
void stream_peer_name(struct stream *stream, char name[STREAM_PEER_BYTES]);

/* Ends the operations under way, and fails later ones. Any thread may call it. */
void stream_close(struct stream *stream);

/* No callback runs after this returns. */
void stream_free(struct stream *stream);

/* Listens at `url`. For an ipc:// URL, `permissions` are those of the socket's file. Accepting
 * works like reading: start it, wait for `accepted`, and finish it to get the stream. */
int listener_open(const char *url, mode_t permissions, struct stream_callback accepted,
                  struct listener **opened);
void listener_start_accept(struct listener *listener);
int listener_finish_accept(struct listener *listener, struct stream_callback read,
                           struct stream_callback written, struct stream **stream);
void listener_free(struct listener *listener);
