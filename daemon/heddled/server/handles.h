/* The objects that a connection's ids stand for. */
#pragma once

#include "daemon/heddled/clients/session.h"

enum handle_kind { HANDLE_PROGRAM, HANDLE_BUFFER, HANDLE_QUEUE, HANDLE_MAPPING };

/* Takes over a reference to the object, even on failure. Gives NULL, or the rule that was broken.
 */
const char *handle_add(struct session *session, uint64_t id, enum handle_kind kind, void *object);

/* NULL if the id stands for nothing of that kind. */
void *handle_find(struct session *session, uint64_t id, enum handle_kind kind);

void handle_release(struct session *session, uint64_t id);
void handles_release_all(struct session *session);
