/* Plain OpenCL in the calling process, set up as an ordinary program would: the baseline. */
#pragma once

#include <CL/cl.h>
#include <stdbool.h>

struct native {
  cl_context context;
  cl_command_queue queue;
  cl_program program;
};

void native_check(cl_int status, const char *call);
#define CL(call) native_check(call, #call)

/* The caller frees the text. */
char *read_source(const char *path);

/* Builds the file at `path` for the first GPU, or the first CPU. */
struct native native_open(bool gpu, const char *path);
/* The same for a text. If `linked`, it is compiled and then linked. */
struct native native_build(bool gpu, const char *source, bool linked);
void native_close(struct native *native);

/* Filled with zeros. */
cl_mem native_buffer(const struct native *native, size_t bytes);
/* With `first` as its first argument, unless that is NULL. */
cl_kernel native_kernel(const struct native *native, const char *name, cl_mem first);
void native_launch(const struct native *native, cl_kernel kernel, size_t items, size_t local);
void native_read(const struct native *native, cl_mem buffer, size_t bytes, void *host);
