/* The daemon's state as Prometheus metrics. docs/service.md lists them. */
#pragma once

#include "proto/bytes.h"

void metrics_write(struct bytes *text);
