/* The driver's part in `heddle exec --check` and `--on-fault skip`.
 *
 * The command runs the program as its child, and prints the findings itself. The driver asks it
 * what to check, and tells it of each checked launch, over the socket that exec_link.h describes.
 */
#pragma once

#include "client/common/exec_link.h"
#include "kernel.h"

/* What `heddle exec` asks for, but for the modes; NULL if it asks for no checks. */
const heddle_check_options *checking_options(void);

/* From the flags of the kernel's buffers, one for each argument. To be freed; NULL without memory.
 */
heddle_buffer_mode *checking_modes(const struct device_kernel *kernel);

/* Returns once `heddle exec` has acted on it; at once if it asks for no checks. */
void checking_tell(enum link_happening happening, uint64_t job, uint64_t launch);
