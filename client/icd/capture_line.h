/* Writes the `heddle run` command line that repeats a captured launch. docs/reference/cli.md
 * describes the options and values that it uses. */
#pragma once

#include "kernel.h"

#define CAPTURED_INPUT_ENDING ".bin"

/* The name, within a capture, of the directory with the headers of one of the program's parts. */
struct header_directory {
  char name[32];
};
struct header_directory capture_header_directory(size_t part);

/* Part 0 is the program's own source, and the others are those that are linked with it. */
const heddle_build_options *capture_part(const struct device_kernel *kernel, size_t part);
size_t capture_part_count(const struct device_kernel *kernel);

/* One line for a POSIX shell, to be freed; NULL without memory. It finds the capture's files in
 * $capture, which by default is the directory of the script that holds the line. */
char *capture_line(const struct device_kernel *kernel, const heddle_launch_options *grid);
