common = declare_dependency(
  link_with: static_library('common', 'grid.c', 'problem.c', 'ranges.c', 'unset.c', 'uplink.c',
                            c_args: strict, dependencies: wire),
  dependencies: wire)

resumable_proto = custom_target(
  input: 'resumable.proto', output: ['resumable.pb-c.c', 'resumable.pb-c.h'], command: protoc)
resumable_messages = declare_dependency(
  sources: resumable_proto[1],
  link_with: static_library('resumable-messages', resumable_proto, dependencies: wire),
  dependencies: wire)

compiler_proto = custom_target(
  input: 'compiler.proto', output: ['compiler.pb-c.c', 'compiler.pb-c.h'], command: protoc)
compiler_messages = declare_dependency(
  sources: compiler_proto[1],
  link_with: static_library('compiler-messages', compiler_proto,
                            dependencies: resumable_messages),
  dependencies: resumable_messages)

worker_proto = custom_target(
  input: 'worker.proto', output: ['worker.pb-c.c', 'worker.pb-c.h'], command: protoc)
worker_messages = declare_dependency(
  sources: worker_proto[1],
  link_with: static_library('worker-messages', worker_proto, dependencies: wire),
  dependencies: wire)

# With embed.process('x.cl') among a target's sources, "x.cl.h" defines `const char x_cl[]`.
embed = generator(
  python, output: '@PLAINNAME@.h',
  arguments: [meson.current_source_dir() / 'embed.py', '@INPUT@', '@OUTPUT@'])

embed_without_comments = generator(
  python, output: '@PLAINNAME@.h',
  arguments: [meson.current_source_dir() / 'embed.py', '--strip-comments', '@INPUT@', '@OUTPUT@'])

subdir('sandbox')
