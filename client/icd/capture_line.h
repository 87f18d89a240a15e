/* The `heddle run` line of a captured launch. docs/cli.md has the spellings that it uses. */
#pragma once

#include "kernel.h"
#include "program.h"

#define CAPTURED_HEADERS "include"
#define CAPTURED_INPUT_ENDING ".bin"

/* The first argument that has the same memory as argument `index`, and so holds its file. */
uint32_t capture_owner(const struct device_kernel *kernel, uint32_t index);

/* One line for a POSIX shell, to be freed, that names files in `directory`. NULL without memory. */
char *capture_line(const struct device_kernel *kernel, const heddle_launch_options *grid,
                   const char *directory);
