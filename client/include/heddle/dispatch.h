/* Launching by work items, and choosing among variants of a kernel. <heddle.h> includes this file,
 * and its rules hold here. */
#ifndef HEDDLE_DISPATCH_H
#define HEDDLE_DISPATCH_H

#include <heddle/group_size.h>

#ifdef __cplusplus
extern "C" {
#endif

/* heddle_kernel_create() in the first of the programs that has a kernel of this name. */
HEDDLE_API heddle_status heddle_kernel_find(heddle_program *const *programs, size_t count,
                                            const char *name, heddle_kernel **kernel);

/* The size that the kernel requires; heddle_kernel_describe() gives its name and index. Without
 * one this is HEDDLE_NOT_FOUND: the size then depends on the grid, so ask heddle_launch_grid(). */
HEDDLE_API heddle_status heddle_kernel_group_size(heddle_kernel *kernel, heddle_group_size *size);

/* heddle_launch() for x by y by z work items, rounded up to whole groups. Give 1 for unused axes.
 * The kernel must ignore the items that rounding adds. */
HEDDLE_API heddle_status heddle_dispatch(heddle_queue *queue, heddle_kernel *kernel, uint64_t x,
                                         uint64_t y, uint64_t z, const heddle_wait_list *after,
                                         heddle_event **done);

/* Kernels that do the same job, best first, from any programs of one connection. */
typedef struct heddle_variants {
  size_t count;
  heddle_kernel *const *kernels;
} heddle_variants;

/* Gives the position of the first valid variant whose group size divides the grid on every axis,
 * or else of the first valid one that adds the fewest items. A variant whose size is open, since
 * neither it nor `options` gives one, counts as dividing.
 *
 * A stored winner among them comes before all that: see <heddle/tune.h>.
 *
 * A variant is valid if heddle_launch_grid() accepts it, so none may pad an exact grid, and if the
 * queue's devices have its local memory, with the local arguments set so far. If none is valid, the
 * message gives each one's reason. */
HEDDLE_API heddle_status heddle_variants_choose(heddle_queue *queue,
                                                const heddle_variants *variants,
                                                const heddle_launch_options *options,
                                                size_t *chosen);

/* Launches the variant that heddle_variants_choose() gives; the job's `kernel` and `path` name it.
 * An argument that is not set on it comes from the first variant that has one set with the same
 * name, kind and type. So set shared arguments once, on the first. */
HEDDLE_API heddle_status heddle_variants_launch(heddle_queue *queue,
                                                const heddle_variants *variants,
                                                const heddle_launch_options *options,
                                                const heddle_wait_list *after, heddle_event **done);

#ifdef __cplusplus
}
#endif

#endif
