/* Requests that store, list and forget the winners of tuning. */
#pragma once

#include "daemon/heddled/clients/session.h"

void tuning_request(struct session *session, const Hd__Request *request);
