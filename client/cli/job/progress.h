/* A progress bar on the last line of stderr, if that is a terminal. What kernels print arrives on
 * the library's thread and must not be mixed into the bar, so any thread may call these. */
#pragma once

#include <heddle.h>

bool progress_is_wanted(void);
void progress_draw(const heddle_job_info *job);
void progress_draw_line(const char *line);
void progress_erase(void);

/* Erases the bar before other text. While that text has not ended its line, none is drawn. */
void progress_make_way(bool line_stays_open);
