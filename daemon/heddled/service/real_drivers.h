/* Workers must load the machine's OpenCL drivers, and never Heddle's own. */
#pragma once

/* Takes Heddle's driver out of the loader's variables, and puts back what `heddle exec` found in
 * them. Call it before any thread starts. */
void real_drivers_restore(void);
