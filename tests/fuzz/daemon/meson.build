script_proto = custom_target(
  input: 'script.proto', output: ['script.pb-c.c', 'script.pb-c.h'], command: protoc,
  build_by_default: true)
machine_header = custom_target(
  input: 'machine.txtpb', output: 'machine.bin.h',
  command: [python, files('../encode.py'),
            '@SOURCE_ROOT@', 'Lie', 'machine_bin', '@INPUT@', '@OUTPUT@'],
  depend_files: 'script.proto', build_by_default: true)

stage = declare_dependency(
  link_whole: static_library(
    'fuzz-stage', script_proto, machine_header,
    'answers.c', 'client.c', 'embedded.c', 'fake_helpers.c', 'mutate.c', 'play.c',
    c_args: unwatched, dependencies: daemon_dependencies, build_by_default: fuzzing),
  sources: script_proto[1], dependencies: daemon_dependencies,
  link_args: '-Wl,--wrap=loop_wait,--wrap=offload_start,--wrap=offload_pending,' +
             '--wrap=helper_start,--wrap=helper_send,--wrap=helper_kill')

# Only when fuzzing, so that the linter sees each of the daemon's files once.
if fuzzing
  stage = declare_dependency(
    link_whole: static_library(
      'fuzz-daemon', daemon_sources, dependencies: daemon_dependencies,
      c_args: [daemon_args, '-Dmain=heddled_main', '-Wno-missing-prototypes']),
    dependencies: stage)
endif
