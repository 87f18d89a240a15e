/* Lets the command tidy up before a signal ends it. Ctrl-C, SIGTERM and SIGHUP normally end it at
 * once. Code that has a job to cancel holds them back, polls a descriptor for them, and fails in
 * the ordinary way when one arrives. main() then dies by that signal. Signals that the command was
 * started to ignore stay ignored. */
#pragma once

#include <stdbool.h>

/* Gives a descriptor that polls readable when a signal is pending. Holds may nest. */
bool interrupt_hold(int *descriptor);

/* If a signal is pending, takes it and fails. */
bool interrupt_check(void);

/* If the signal that was taken is Ctrl-C's, forgets it, so that the command can go on. */
bool interrupt_forgive(void);

/* Whether a signal was taken, and not forgiven. */
bool interrupt_was_taken(void);

/* For a call that blocks while signals are held, and is usually quick. If a second passes between
 * these two, the signals end the process at once again until the second call. */
void interrupt_lose_patience_later(void);
void interrupt_regain_patience(void);

/* After the outermost release, a signal ends the process. */
void interrupt_release(int descriptor);

/* Dies by the signal that was taken, so that the shell stops its script too. */
void interrupt_die_if_taken(void);
