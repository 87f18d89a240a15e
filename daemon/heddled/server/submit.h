/* Turns a client's messages into queues and commands. Nothing in a message is trusted: every
 * handle, range and count is checked here, so that the layers below can rely on them.
 *
 * Each function returns NULL, or the rule that the message breaks, which ends the connection. A
 * command that is well formed but cannot run, because of a limit say, is queued with its problem
 * set, and fails in its place in the order. */
#pragma once

#include "daemon/heddled/clients/session.h"

const char *submit_queue(struct session *session, uint64_t id, const Hd__CreateQueue *message);
const char *submit_command(struct session *session, uint64_t id, const Hd__Command *message);
const char *submit_user_event(struct session *session, uint64_t id);
const char *submit_signal(struct session *session, const Hd__Signal *message);
