/* Describes a stopped job: as JSON for programs, and for people as the place, the reason, the
 * source around it and the commands to try next. */
#pragma once

#include "job/results.h"

json_t *stop_document(const heddle_stop *stop);

/* "FILE:LINE", to be freed; "" without a line. */
char *stop_place(const char *file, uint32_t line);

/* Says where and why, with the source around the place: that of `focus`, unless it is NULL. */
void stop_write(FILE *stream, heddle_connection *connection, const heddle_job_info *job,
                const heddle_thread_info *focus);

/* A few lines around one of the job's, if its source can be had. */
void stop_write_context(FILE *stream, heddle_connection *connection, uint64_t job, const char *file,
                        uint32_t line);

/* These write notes: what will become of the results, and what to try next. Results that are
 * `recorded` are in the job's record (job_record.h). */
void stop_explain_results(uint64_t job, const struct results *results, bool recorded);
void stop_suggest_commands(uint64_t job);
