/* Measures how heddle-compiler's own time and memory grow with a source, clang's included.
 *
 * Each of several shapes of generated source is lowered with the default checks and simulated
 * warps, at one size and at ten times that. No daemon or driver takes part. */
#pragma once

void report_compiler_growth(void);
