/* Binds the NAME=VALUE words of a command line to a kernel's arguments.
 *
 * It goes in three phases, so that all mistakes are found before any large file is read.
 * arguments_match() pairs words with arguments by name. arguments_parse() checks each value against
 * its argument's type, with this folder's module for that kind of argument. arguments_load() then
 * reads the files, and makes the buffers and images. */
#pragma once

#include "arguments/image_value.h"
#include "arguments/tensor_value.h"

struct argument {
  const heddle_argument_info *info;
  const char *text;
  struct buffer_value value;
  struct image_value image;
  struct tensor_value tensor;
  heddle_buffer *buffer;
  heddle_buffer *parent; /* what `buffer` was cut from by "slice:", or NULL */
  bool borrowed;         /* from another variant, so it is left unset */
};

struct arguments {
  heddle_kernel *kernel;
  const heddle_kernel_info *info;
  struct argument *items; /* in the kernel's order */
};

/* Finds each argument's word. Clear `*arguments` whether or not this succeeds. */
bool arguments_match(struct arguments *arguments, heddle_kernel *kernel, const char *const *words,
                     size_t word_count);

/* Checks all the values, and sets those that are not buffers or images. */
bool arguments_parse(struct arguments *arguments, const heddle_grid *grid);

/* Leaves the buffers and images that `lender` takes too for the library to share. */
void arguments_borrow(struct arguments *arguments, const struct arguments *lender);

/* Makes and sets the buffers and images. */
bool arguments_load(struct arguments *arguments, const struct session *session, uint64_t seed);

/* Sets the local arguments that the words give. Of the other words, it checks only the names. */
bool arguments_set_locals(heddle_kernel *kernel, const char *const *words, size_t word_count,
                          const heddle_grid *grid);

/* Refuses a name that is not that of a buffer or an image, or one that was given null. */
bool arguments_find_buffer(const struct arguments *arguments, const char *name,
                           const struct argument **argument);

void arguments_clear(struct arguments *arguments);
