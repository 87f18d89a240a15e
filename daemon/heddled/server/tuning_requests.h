/* Handles the requests that store, list and forget tuning results. Each is answered with the user's
 * list, once tuning/tuning.h has read or changed the file. */
#pragma once

#include "daemon/heddled/clients/session.h"

void tuning_request(struct session *session, const Hd__Request *request);
