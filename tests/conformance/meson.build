shared_module(
  'launch_log', 'launch_log.c', 'build_times.c', override_options: ['b_sanitize=none'],
  include_directories: root,
  dependencies: opencl.partial_dependency(compile_args: true))
