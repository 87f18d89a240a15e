executable('launch_all', 'launch_all.c', dependencies: heddle_dep)
shared_module(
  'recording_driver', 'recording_driver.c', override_options: ['b_sanitize=none'],
  dependencies: opencl.partial_dependency(compile_args: true))
