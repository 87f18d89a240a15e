/* The connection's own thread: it reads replies, completes events and runs callbacks.
 *
 * A program that waits for one short command after another would pay for waking it each time. So
 * while it has no duties of its own, it lends the stream to spinning waiters, who read for
 * themselves. It takes the stream back when one has to sleep, or when none has asked for a moment.
 */
#pragma once

#include "client/lib/link/connection.h"

/* Handles the replies that have arrived, if the stream is lent. */
void receiver_poll(heddle_connection *connection);
void receiver_recall(heddle_connection *connection);

/* The thread's body; its argument is the connection. It ends when the stream does, having failed
 * everything that was pending. */
void *receiver_run(void *argument);
