/* The connection's own thread: it reads replies, completes events and runs callbacks. */
#pragma once

/* The thread's body; its argument is the connection. It ends when the stream does, having failed
 * everything that was pending. */
void *receiver_run(void *argument);
