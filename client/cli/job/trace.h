/* Writes what the devices did as a timeline for Perfetto or chrome://tracing. */
#pragma once

#include <heddle.h>

#include "support/output_file.h"

/* For a connection made with `trace`, and a planned file. */
bool trace_write(heddle_connection *connection, struct output_file *file);
