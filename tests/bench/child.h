/* This program again, in a process of its own, playing a role. A forked copy would not do, since
 * libheddle and the drivers cannot be used there. The two talk in structs, over a socket. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <unistd.h>

/* The child's end of the socket. */
enum { PARENT = STDIN_FILENO };

struct child {
  pid_t pid;
  int socket;
};

struct child child_start(const char *role);
/* The same, as the command of a program such as `oclgrind`. `wrapper` is that and its options, and
 * ends with NULL. False if it is not installed. */
bool child_start_under(const char *const *wrapper, const char *role, struct child *child);
/* Closes the socket and waits. Ends the benchmark if the child failed. */
void child_finish(const struct child *child);

/* For main() to call first: if the arguments ask for `role`, it plays that and exits. */
void child_play_if_asked(int argc, char **argv, const char *role, void (*play)(void));

void message_send(int socket, const void *message, size_t bytes);
void message_receive(int socket, void *message, size_t bytes);
/* False once the other end has closed. */
bool message_next(int socket, void *message, size_t bytes);
