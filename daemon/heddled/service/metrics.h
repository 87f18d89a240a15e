/* The daemon's state as Prometheus metrics. docs/guides/service.md lists them. */
#pragma once

#include "proto/base/bytes.h"

void metrics_write(struct bytes *text);
