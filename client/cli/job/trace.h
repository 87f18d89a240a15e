/* Writes the file of --trace: the batches and transfers of each device, as a timeline that Perfetto
 * and chrome://tracing can show. */
#pragma once

#include <heddle.h>

#include "support/output_file.h"

/* For a connection made with `trace`, and a planned file. */
bool trace_write(heddle_connection *connection, struct output_file *file);
