# Without -Dfuzz=true nothing here is built: the targets only give the linter its flags.
fuzzing = get_option('fuzz')
unwatched = fuzzing ? ['-fno-sanitize=fuzzer-no-link'] : []  # the scaffolding earns no coverage
subdir('daemon')

cli_types = files('kernel_types.c')
fake_machine_source = []
exact_arena = []
if fuzzing
  cli_types += files('../unit/cli/fixtures.c')
  fake_machine_source = files('../unit/inspect/fake_machine.c')
  # Each allocation gets a block of its own, whose ends AddressSanitizer can see.
  exact_arena = static_library(
    'exact-arena', '../../proto/base/arena.c', c_args: '-DARENA_BLOCK_BYTES=1', dependencies: wire)
endif

fuzz_cmocka = dependency('cmocka')
foreach name, parts : {
  'assembly': [files('../../daemon/compiler/ir/ptx.c', '../../daemon/compiler/frontend/constraints.c'),
               [common, llvm]],
  'binaries': [files('../../client/icd/binary.c', '../../client/icd/options.c'),
               [declare_dependency(include_directories: public_headers)]],
  'expressions': [fake_machine_source, [inspect_queries, fuzz_cmocka]],
  'frames': [[], [compiler_messages, worker_messages]],
  'npy': [cli_types, [cli_core_dep, fuzz_cmocka]],
  'requests': [[], stage],
  'tables': [cli_types, [cli_core_dep, fuzz_cmocka]],
  'values': [cli_types, [cli_core_dep, fuzz_cmocka]],
  'worker_replies': [[], stage],
}
  executable(
    name, name + '.c', parts[0], dependencies: parts[1], include_directories: root,
    link_whole: exact_arena, c_args: '-Wno-missing-field-initializers',
    link_args: '-fsanitize=fuzzer', build_by_default: fuzzing)
endforeach
