/* The parts of a program. A program that is built in one go has one part. One that is linked has a
 * part for each source that was compiled, with that source's own headers and options. */
#pragma once

#include "proto/program.pb-c.h"

#include <stdbool.h>

/* In a Welcome: the daemon knows a Source's further parts, link options and `compile_only`. */
#define FEATURE_LINKING "linking"

/* Leads the name of a file that an earlier part has too, with other contents: "part-2/config.h". */
#define PART_PREFIX "part-%zu/"

size_t source_part_count(const Hd__Source *source);

/* The result points into the source. */
Hd__Part source_part(const Hd__Source *source, size_t index);

/* Whether the driver compiles it and links it in separate steps. */
bool source_is_linked(const Hd__Source *source);

/* Whether a part's options ask for OpenCL C 2.0 or later. */
bool options_name_opencl_2(const char *const *options, size_t count);

/* Whether they also leave the part's kernels free to run in non-uniform work groups. */
bool options_allow_non_uniform_groups(const char *const *options, size_t count);

/* Whether that file of that part needs PART_PREFIX, with the part's number from 1. */
bool source_file_is_namesake(const Hd__Source *source, size_t part, const Hd__File *file);

/* Whether it is one of the options that OpenCL gives its linker, or a vendor's. */
bool link_option_allowed(const char *option);
