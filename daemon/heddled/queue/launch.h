/* The image arguments of a launch. To the directory they are buffers like any other. */
#pragma once

#include "daemon/heddled/queue/command.h"

/* Records an argument whose use has been set. False if its buffer is no image of the right type. */
bool images_bind(struct command *command, size_t index);

/* Tells a Run which of its memories are images, and which of those it may write. */
void images_describe(const struct command *command, Hd__Run *run);

void images_free(struct launch *launch);
