/* The real daemon within this process, from its main() on. It runs as a coroutine, one pass at a
 * time, and its file work is done at once, so an input takes the same course each time. */
#pragma once

/* Returns its URL once it listens. Its files are in a private directory until the process ends. */
const char *embedded_start(void);

/* One pass of its loop, which does not wait. */
void embedded_pass(void);

/* One pass that waits for something to happen, for what comes by way of nng's threads. */
void embedded_await(void);
