/* What the daemon does for each request. */
#pragma once

#include "daemon/heddled/clients/session.h"

extern const struct session_handlers request_handlers;
