# LLVM is found by the names that carry its version, since plain `llvm-config` and `clang` may
# belong to two versions. Meson's own search knows only the versions that are older than itself.
llvm_candidates = [get_option('llvm')]
if llvm_candidates == ['newest']
  llvm_candidates = run_command(
    'bash', '-c', 'compgen -c llvm-config- | grep -oE "[0-9]+$" | sort -nru',
    check: true).stdout().split()
endif
llvm_major = ''
foreach major : llvm_candidates
  llvm_config = find_program('llvm-config-' + major, required: false)
  clang = find_program('clang-' + major, required: false)
  if major.version_compare('>=16') and llvm_config.found() and clang.found()
    llvm_include_dir = run_command(llvm_config, '--includedir', check: true).stdout().strip()
    if fs.exists(llvm_include_dir / 'llvm-c/Core.h')
      llvm_major = major
      break
    endif
  endif
endforeach
if llvm_major == ''
  error('Heddle needs clang-N and the development files of LLVM N (llvm-N-dev), for one N from 16',
        'up. It tried:', llvm_candidates)
endif
llvm_lib_dir = run_command(llvm_config, '--libdir', check: true).stdout().strip()
llvm_version = run_command(llvm_config, '--version', check: true).stdout().strip()
clang_resources = run_command(clang, '-print-resource-dir', check: true).stdout().strip()
llvm = declare_dependency(
  compile_args: ['-isystem', llvm_include_dir],
  dependencies: cc.find_library('LLVM-' + llvm_major, dirs: llvm_lib_dir))

compiler_library = static_library(
  'compiler', embed.process('frontend/probe.cl'),
  'ir/builtins.c', 'ir/collective_forms.c', 'ir/link.c', 'ir/llvm_versions.c', 'ir/loops.c',
  'ir/mangling.c', 'ir/metadata.c', 'ir/ptx.c', 'ir/simplify.c', 'ir/table.c',
  'frontend/clang.c', 'frontend/constraints.c',
  'frontend/flatten.c', 'frontend/frontend.c', 'frontend/includes.c',
  'frontend/macros.c', 'frontend/probe.c', 'frontend/rewrite.c', 'frontend/scan.c',
  'frontend/sources.c',
  'reflect/attributes.c', 'reflect/effects.c', 'reflect/origins.c', 'reflect/reflect.c',
  'reflect/types.c',
  'lower/access.c', 'lower/assembly.c', 'lower/assembly_memory.c', 'lower/atomics.c',
  'lower/body.c', 'lower/c_types.c', 'lower/calls.c', 'lower/check_sites.c', 'lower/collectives.c',
  'lower/constants.c', 'lower/flow.c', 'lower/functions.c', 'lower/images.c', 'lower/intrinsics.c',
  'lower/joins.c', 'lower/kept_calls.c', 'lower/legalise.c', 'lower/lines.c', 'lower/live_values.c',
  'lower/lockstep.c', 'lower/lower.c', 'lower/lowering.c', 'lower/objects.c', 'lower/order.c',
  'lower/outline.c', 'lower/partial_access.c', 'lower/places.c', 'lower/pointer_calls.c',
  'lower/points.c', 'lower/printf.c', 'lower/provenance.c', 'lower/registers.c', 'lower/routes.c',
  'lower/scopes.c', 'lower/signature.c', 'lower/spans.c', 'lower/spins.c', 'lower/swizzles.c',
  'lower/targets.c', 'lower/temporaries.c', 'lower/values.c', 'lower/variables.c',
  'lower/check/addresses.c', 'lower/check/allowances.c', 'lower/check/barrier_epochs.c',
  'lower/check/call_paths.c', 'lower/check/check.c', 'lower/check/division.c',
  'lower/check/forks.c', 'lower/check/nan.c', 'lower/check/shadow.c',
  'lower/check/subscripts.c', 'lower/check/unset_flow.c', 'lower/check/unset_masks.c',
  'compile.c',
  c_args: strict + ['-DCLANG_PROGRAM="@0@"'.format(clang.full_path()),
                    '-DCLANG_RESOURCES="@0@"'.format(clang_resources)],
  dependencies: [common, compiler_messages, resumable_messages, llvm])
compiler = declare_dependency(
  link_with: compiler_library, dependencies: [common, compiler_messages, resumable_messages, llvm])

compiler_main = files('main.c')
compiler_main_args = strict + [
  '-DSANITIZED=@0@'.format((get_option('b_sanitize') != 'none').to_int())]
