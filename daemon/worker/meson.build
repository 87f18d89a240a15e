worker_proto = custom_target(
  input: 'worker.proto', output: ['worker.pb-c.c', 'worker.pb-c.h'], command: protoc)
worker_messages = declare_dependency(
  sources: worker_proto[1],
  link_with: static_library('worker-messages', worker_proto, dependencies: wire),
  dependencies: wire)

delta_source = files('delta.c')
usage_log_source = files('usage_log.c')
worker_sources = delta_source + usage_log_source + files(
  'driver_build.c', 'image_support.c', 'images.c',
  'main.c', 'memory.c', 'merge.c', 'opencl.c', 'programs.c', 'refusal.c', 'run.c', 'signatures.c',
  'rescue.c', 'staging.c', 'steps.c', 'transfer.c')
