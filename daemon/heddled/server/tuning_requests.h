/* Requests that store, list and forget the winners of tuning. */
#pragma once

#include "daemon/heddled/clients/session.h"

void winner_request(struct session *session, const Hd__Request *request);
