/* Which threads a scan has to look at. */
#pragma once

#include "daemon/worker/query/scan.h"
#include "proto/base/bytes.h"

struct piece {
  struct range positions;
  bool alike; /* its first and last threads tell all that the scan needs to know */
};

/* Appends pieces, in order. No thread outside them passes the filter or is out of scope for it. */
enum readiness plan_scan(const struct scan *scan, struct bytes *pieces);
