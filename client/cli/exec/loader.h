/* Makes a program use Heddle's OpenCL driver. OpenCL programs reach drivers through the ICD loader,
 * which environment variables can steer, and the program inherits those from this process. */
#pragma once

#include <stdbool.h>

/* The path, to be freed, of the libheddle-icd.so that belongs to this program. */
bool loader_find_driver(char **path);

/* Makes `driver` the only one that they see, in the guise of the real platforms. */
void loader_offer_only(const char *driver);
