/* Puts together what the compiler and the driver each say of a program. The compiler knows the
 * kernels' types and traits, but only the driver knows their limits on the device. If the compiler
 * could not read the source, the driver's description and log are all that there is. */
#pragma once

#include "daemon/common/worker.pb-c.h"
#include "daemon/heddled/cache/source.h"

/* Adds the driver's limits to the entry's reflection. If there is none, or the two disagree about
 * the kernels, the driver's own takes its place. The entry then points into `loaded`. */
void describe_merge(Hd__CacheEntry *entry, const Hd__Loaded *loaded);

/* Copies the kernels' figures of usage from the driver's description. */
void describe_add_usage(Hd__Reflection *reflection, const Hd__Reflection *driver,
                        struct arena *arena);

/* Whether a driver has rejected a source that clang accepts for want of a feature that the compiler
 * lowers, as far as their logs tell. */
bool describe_lacks_feature(const char *driver_log, const char *clang_log,
                            const struct source *source);

/* A driver's log with the source line and a caret under each "file:line:column" that it names,
 * unless it has carets already. To be freed. `source` may be NULL. */
char *describe_driver_log(const char *log, const struct source *source);
