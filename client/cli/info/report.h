/* Shows the resource reports of `heddle info`. Each becomes a JSON document, from which the text
 * and the CSV are drawn. */
#pragma once

#include <heddle.h>

#include "support/table.h"

json_t *info_document(const heddle_kernel_info *kernel, const heddle_device_info *device,
                      const heddle_resources *resources);

/* `reports` is an array of such documents. */
void info_print(enum output_format format, json_t *reports);
