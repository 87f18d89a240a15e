/* Tracks which buffers the pending commands use, and slows a program that releases buffers faster
 * than their commands run.
 *
 * A released buffer lasts until its commands have run, and costs the daemon a descriptor and memory
 * meanwhile. Such buffers are the connection's backlog. A loop that makes, uses and releases a
 * buffer each time round would grow the backlog without bound, so making a buffer waits while it is
 * large.
 *
 * Each buffer in the backlog is counted under the queue of its latest command. A queue that waits
 * for a user event is left out, because the caller may be the one who is to complete that event. */
#pragma once

#include "client/lib/link/event.h"
#include "client/lib/memory/buffer.h"

/* Retains the buffer, which may be NULL, until a command that has just been posted leaves its
 * queue. */
void usage_add(heddle_event *command, heddle_buffer *buffer);

/* Whether there is a backlog that the caller could wait for. */
bool usage_has_backlog(const heddle_connection *connection);

/* Waits, without the lock, until the backlog is small, or empty if the daemon is short of room. It
 * does not wait for a stopped job, which the caller may be about to inspect. */
void usage_limit_backlog(heddle_connection *connection, bool room_is_short);

/* Waits, without the lock, until the backlog is empty, even if a stopped job holds it up. */
void usage_drain_backlog(heddle_connection *connection);
