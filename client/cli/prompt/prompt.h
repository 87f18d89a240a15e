/* The command loop of `heddle debug` and `heddle attach`. It takes lines from -x options and from
 * stdin (editor.h), and runs them (commands.h), until one leaves or the input ends. On a terminal a
 * mistyped command is only reported. In a script it also decides the exit status. */
#pragma once

#include "prompt/commands.h"

/* Runs `first`, then the invocation's -x commands, and then reads more from a terminal, or from
 * stdin if there were none. `signals` is from interrupt_hold(). Without a terminal, it fails if any
 * command has. */
bool prompt_converse(struct prompt *prompt, const struct invocation *invocation, const char *first,
                     int signals);

void prompt_clear(struct prompt *prompt);
