/* Describes the daemon's state as Prometheus metrics, which docs/guides/service.md lists. Nothing
 * is kept here: each scrape reads the users, the devices and the counters as they are at that
 * moment. */
#pragma once

#include "proto/base/bytes.h"

void metrics_write(struct bytes *text);
