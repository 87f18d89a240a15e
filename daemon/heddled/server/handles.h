/* Maps the ids by which a client names its programs, buffers, queues and mappings to those objects.
 * Each connection has its own table, so no client can name another's. A handle holds one reference
 * to its object. */
#pragma once

#include "daemon/heddled/clients/session.h"

enum handle_kind { HANDLE_PROGRAM, HANDLE_BUFFER, HANDLE_QUEUE, HANDLE_MAPPING };

/* Gives the id a meaning, and takes over a reference to the object, even on failure. Returns NULL,
 * or the rule that was broken. */
const char *handle_add(struct session *session, uint64_t id, enum handle_kind kind, void *object);

/* Returns NULL if the id stands for nothing of that kind. */
void *handle_find(struct session *session, uint64_t id, enum handle_kind kind);

void handle_release(struct session *session, uint64_t id);
void handles_release_all(struct session *session);
