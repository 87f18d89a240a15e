shared_module(
  'launch_log', 'launch_log.c', override_options: ['b_sanitize=none'],
  dependencies: opencl.partial_dependency(compile_args: true))
