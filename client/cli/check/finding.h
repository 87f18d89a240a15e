/* Describes one finding of the checker: as JSON for programs, and as text for people. */
#pragma once

#include <heddle.h>
#include <jansson.h>
#include <stdio.h>

json_t *finding_document(const heddle_job_info *job, const heddle_finding *finding);

/* Adds the lines that a later launch has listed for the same finding. */
void finding_add_lines(json_t *document, const heddle_finding *finding);

/* `launch` is its number in a program, or 0 for a job that stands alone. */
void finding_write(FILE *stream, const heddle_job_info *job, const heddle_finding *finding,
                   uint64_t launch);
