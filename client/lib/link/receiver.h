/* The receiver is the connection's own thread. It reads replies, completes events, and runs the
 * program's callbacks and the copies of reads and writes.
 *
 * Waking a thread costs more than a small launch does. A program that waits for one short command
 * after another would pay twice each time: once to wake the receiver, and once for that to wake the
 * waiter. So the receiver lends the stream to the threads that spin in connection_wait(), and they
 * read the replies themselves. It takes the stream back when one of them has to sleep, or when none
 * has looked for a millisecond.
 *
 * The stream is lent only while handling a reply cannot run a callback or a copy, and never on a
 * remote connection. So callbacks for commands always run on the receiver. */
#pragma once

#include "client/lib/link/connection.h"

/* Handles the replies that have arrived, if the stream is lent. */
void receiver_poll(heddle_connection *connection);
/* Gives the stream back to the receiver, if it is lent. */
void receiver_recall(heddle_connection *connection);

/* The thread's body; its argument is the connection. It ends when the stream does, having failed
 * everything that was pending. */
void *receiver_run(void *argument);
