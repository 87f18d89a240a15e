/* Keeps Heddle's own OpenCL driver away from the workers. A daemon that is started from under
 * `heddle exec` inherits variables that point the OpenCL loader at that driver, and its workers
 * would then be clients of their own daemon. */
#pragma once

/* Takes Heddle's driver out of the loader's variables, and puts back what `heddle exec` found in
 * them. It also makes their paths absolute. Call it before any thread starts. */
void real_drivers_restore(void);
