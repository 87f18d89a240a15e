compiler_proto = custom_target(
  input: 'compiler.proto', output: ['compiler.pb-c.c', 'compiler.pb-c.h'], command: protoc)
compiler_messages = declare_dependency(
  sources: compiler_proto[1],
  link_with: static_library('compiler-messages', compiler_proto, dependencies: wire),
  dependencies: wire)

# Plain `llvm-config` and `clang` may be another version, and Meson 1.0 does not look for 16.
llvm_config = find_program('llvm-config-16')
clang = find_program('clang-16')
llvm_include_dir = run_command(llvm_config, '--includedir', check: true).stdout().strip()
llvm_lib_dir = run_command(llvm_config, '--libdir', check: true).stdout().strip()
clang_resources = run_command(clang, '-print-resource-dir', check: true).stdout().strip()
llvm = declare_dependency(
  compile_args: ['-isystem', llvm_include_dir],
  dependencies: cc.find_library('LLVM-16', dirs: llvm_lib_dir))

compiler_library = static_library(
  'compiler', embed.process('probe.cl'),
  'builtins.c', 'clang.c', 'compile.c', 'effects.c', 'flatten.c', 'frontend.c', 'includes.c',
  'link.c', 'loops.c', 'macros.c', 'metadata.c', 'origins.c', 'probe.c', 'reflect.c', 'rewrite.c', 'scan.c',
  'simplify.c', 'sources.c', 'table.c', 'types.c',
  'lower/access.c', 'lower/body.c', 'lower/c_types.c', 'lower/calls.c', 'lower/cells.c',
  'lower/constants.c', 'lower/inline.c', 'lower/lines.c', 'lower/lower.c', 'lower/mangling.c',
  'lower/objects.c', 'lower/order.c', 'lower/pointer_calls.c', 'lower/points.c', 'lower/printf.c',
  'lower/registers.c', 'lower/scopes.c', 'lower/signature.c', 'lower/targets.c', 'lower/values.c',
  'lower/variables.c',
  'lower/hazards.c', 'lower/indices.c', 'lower/lanes.c', 'lower/sensors.c', 'lower/unset.c',
  'lower/epochs.c', 'lower/salvage.c', 'lower/unset_flow.c', 'lower/watch.c',
  c_args: strict + ['-DCLANG_PROGRAM="@0@"'.format(clang.full_path()),
                    '-DCLANG_RESOURCES="@0@"'.format(clang_resources)],
  dependencies: [base, compiler_messages, resumable_messages, llvm])
compiler = declare_dependency(
  link_with: compiler_library, dependencies: [base, compiler_messages, resumable_messages, llvm])

compiler_main = files('main.c')
compiler_main_args = strict + [
  '-DSANITIZED=@0@'.format((get_option('b_sanitize') != 'none').to_int())]
