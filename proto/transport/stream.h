/* Byte streams over nng. This is the only file that calls nng, whose version 2 renames most calls.
 *
 * Streams are used, not REQ/REP, because nng 1.5's REQ/REP runs requests again, drops replies, and
 * stops accepting after one connect-and-close.
 *
 * A tls+tcp:// URL gives the TCP stream alone: tls.h makes the bytes that go over it.
 *
 * Functions that return int give 0, or an error for stream_error(). At most one read and one write
 * may be under way on a stream, and either may move fewer bytes than asked for. What a peer sends
 * just before it hangs up may be lost.
 */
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

/* Gives a stream without callbacks, whose results are waited for. */
int stream_dial(const char *url, uint64_t deadline_ns, struct stream **dialled);

void stream_start_read(struct stream *stream, void *data, size_t size);
void stream_start_write(struct stream *stream, const void *data, size_t size);

/* The bytes moved, or 0 once the stream has ended. These wait if the operation has not finished. */
size_t stream_finish_read(struct stream *stream);
size_t stream_finish_write(struct stream *stream);

/* The bytes that can be moved at once, which may be none. These involve none of nng's threads, each
 * of which costs a wake. No operation in that direction may be under way. An ended stream gives 0.
 */
size_t stream_try_read(struct stream *stream, void *data, size_t size);
size_t stream_try_write(struct stream *stream, const void *data, size_t size);

/* Reads and waits, on a stream without callbacks. Gives 0 at the deadline too. */
size_t stream_read_until(struct stream *stream, void *data, size_t size, uint64_t deadline_ns);

int stream_peer_uid(struct stream *stream, uid_t *uid);

/* A TCP peer's address, for the log. */
enum { STREAM_PEER_BYTES = 48 };
void stream_peer_name(struct stream *stream, char name[STREAM_PEER_BYTES]);

/* Ends the operations under way, and fails later ones. Any thread may call it. */
void stream_close(struct stream *stream);

/* No callback runs after this returns. */
void stream_free(struct stream *stream);

/* `permissions` are for an ipc:// URL. */
int listener_open(const char *url, mode_t permissions, struct stream_callback accepted,
                  struct listener **opened);
void listener_start_accept(struct listener *listener);
int listener_finish_accept(struct listener *listener, struct stream_callback read,
                           struct stream_callback written, struct stream **stream);
void listener_free(struct listener *listener);
