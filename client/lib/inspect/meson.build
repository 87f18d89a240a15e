library_sources += files(
  'breakpoints.c', 'inspect.c', 'job_kernel.c', 'picture.c', 'table.c', 'thread.c', 'threads.c',
  'values.c',
)
