project(
  'heddle', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2', 'werror=true'],
)

cc = meson.get_compiler('c')
fs = import('fs')
add_project_arguments(
  '-D_GNU_SOURCE', '-DCL_TARGET_OPENCL_VERSION=300', '-DCL_USE_DEPRECATED_OPENCL_1_2_APIS',
  '-DHEDDLE_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)
# For the product's own sources: not for generated code, nor for tests.
strict = ['-Wconversion', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2',
          '-Wvla']
root = include_directories('.')

threads = dependency('threads')
libm = cc.find_library('m')
protobuf_c = dependency('libprotobuf-c')
nng = cc.find_library('nng', has_headers: 'nng/nng.h')  # it ships no pkg-config file
opencl = dependency('OpenCL')
systemd = dependency('libsystemd', required: get_option('systemd'))
python = find_program('python3')
relative_path = [python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]), end="")']

# protoc needs its search path spelt as a prefix of @INPUT@, which starts at the outermost project.
project_from_root = run_command(
  relative_path, meson.project_source_root(), meson.global_source_root(), check: true).stdout()
protoc = [find_program('protoc-c'), '--proto_path=@SOURCE_ROOT@/' + project_from_root,
          '--c_out=' + meson.project_build_root(), '@INPUT@']

# The installed programs find each other by relative paths, so a prefix can be moved.
prefix = get_option('prefix')
bin_dir = prefix / get_option('bindir')
lib_dir = prefix / get_option('libdir')
helper_dir = prefix / get_option('libexecdir') / 'heddle'
bin_from_lib = run_command(relative_path, bin_dir, lib_dir, check: true).stdout()
lib_from_bin = run_command(relative_path, lib_dir, bin_dir, check: true).stdout()
helpers_from_bin = run_command(relative_path, helper_dir, bin_dir, check: true).stdout()

subdir('kernels')
subdir('proto')
subdir('daemon')
subdir('client')

# The products are declared here so that they lie side by side in the build directory.
heddle_compiler = executable(
  'heddle-compiler', compiler_main, c_args: compiler_main_args, dependencies: [compiler, sandbox],
  install: true, install_dir: helper_dir)

library_exports = meson.current_source_dir() / 'client/lib/exports.map'
libheddle = shared_library(
  'heddle', library_sources,
  c_args: [strict, '-DBIN_FROM_LIB="@0@"'.format(bin_from_lib)],
  include_directories: public_headers, dependencies: [wire, stream, libm],
  link_args: ['-Wl,-z,nodelete',  # its threads and nng's outlive a dlclose()
              '-Wl,--version-script=' + library_exports],
  link_depends: library_exports,
  gnu_symbol_visibility: 'hidden', version: meson.project_version(), install: true)
heddle_dep = declare_dependency(link_with: libheddle, include_directories: public_headers)
meson.override_dependency('heddle', heddle_dep)
import('pkgconfig').generate(
  name: 'heddle', description: 'Run OpenCL kernels through the Heddle daemon',
  libraries: ['-L${libdir}', '-lheddle'])

heddle_cli = executable(
  'heddle', cli_sources, c_args: [strict, '-DLIB_FROM_BIN="@0@"'.format(lib_from_bin)],
  dependencies: [cli_core_dep, heddle_dep, mbedcrypto,
                 dependency('libedit', include_type: 'system')],
  install: true, install_rpath: '$ORIGIN/' + lib_from_bin)

# Programs bring the loader, whose functions have the same names as the driver's own.
heddle_icd = shared_module(
  'heddle-icd', icd_sources, c_args: strict,
  dependencies: [heddle_dep, wire, opencl.partial_dependency(compile_args: true), libm],
  link_args: ['-Wl,-Bsymbolic,-z,nodelete,--version-script=' + icd_exports],
  link_depends: icd_exports, install: true, install_rpath: '$ORIGIN')

heddle_worker = executable(
  'heddle-worker', worker_sources, c_args: strict, dependencies: worker_dependencies,
  install: true, install_dir: helper_dir)

heddled = executable(
  'heddled', daemon_sources, c_args: daemon_args, dependencies: daemon_dependencies, install: true)

tests = get_option('tests')
if tests == 'auto'
  tests = (not meson.is_subproject() and dependency('cmocka', required: false).found()).to_string()
endif
if tests == 'true'
  subdir('tests')
endif
if get_option('fuzz')
  subdir('tests/fuzz')
endif
if not meson.is_subproject()
  subdir('client/examples')
endif
subdir('deploy/manual')
subdir('deploy/systemd')
