/* Steering the OpenCL loader of the programs that this process starts. */
#pragma once

#include <stdbool.h>

/* The path, to be freed, of the libheddle-icd.so that belongs to this program. */
bool loader_find_driver(char **path);

/* Makes `driver` the only one that they see. */
void loader_offer_only(const char *driver);
