/* Turning a client's messages into queues and commands. Nothing in a message is trusted. Each
 * function returns NULL, or what is wrong with the message, which ends the connection. */
#pragma once

#include "daemon/heddled/clients/session.h"

const char *submit_queue(struct session *session, uint64_t id, const Hd__CreateQueue *message);
const char *submit_command(struct session *session, uint64_t id, const Hd__Command *message);
const char *submit_user_event(struct session *session, uint64_t id);
const char *submit_signal(struct session *session, const Hd__Signal *message);
