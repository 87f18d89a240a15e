/* Builds what the KERNEL operand names. That is one kernel, or a list of variants such as
 * `a,b,other.cl:c`, which compute the same thing and may lie in different files. The library
 * chooses among them for the grid. Variants may differ in their arguments, so each gets only the
 * NAME=VALUE words that are meant for it. */
#pragma once

#include "job/request.h"

enum { MAX_VARIANTS = 64 };

/* The session owns the kernels. */
struct variants {
  size_t count;
  heddle_kernel *kernels[MAX_VARIANTS];
  const heddle_kernel_info *infos[MAX_VARIANTS];
  const char *paths[MAX_VARIANTS];
};

/* Builds one file with the request's options, and shows its log. */
bool variants_build_file(const struct request *request, const struct session *session,
                         const char *file, heddle_program **program);

/* Builds each file once, with the request's options, and shows its log. */
bool variants_build(const struct request *request, const struct session *session,
                    struct variants *variants);

/* The request's NAME=VALUE words, less those that only other variants take. Free the array. */
const char **variants_words(const struct variants *variants, size_t position,
                            const struct request *request, size_t *count);
const char **variants_words_among(const heddle_kernel_info *const *kernels, size_t kernel_count,
                                  size_t position, const struct request *request, size_t *count);

/* Picks one for the request's grid on the session's queue, and tells stderr if there was a choice.
 * It leaves a lone kernel to be checked by the caller. */
bool variants_choose(const struct variants *variants, const struct request *request,
                     const struct session *session, size_t *chosen);
