# The tests' tables leave out the fields that are zero.
compiler_test_args = ['-Wno-missing-field-initializers']
compiler_test_dependencies = [compiler, cmocka, opencl]
compiler_test_support = static_library(
  'compiler-test-support', 'support.c', dependencies: compiler_test_dependencies)

foreach name, kernels : {
  'assembly': [],
  'dialects': [],
  'effects': embed.process('effects.cl'),
  'instrument': [],
  'lower': [],
  'probe': [],
  'sources': [],
  'types': embed.process('layouts.cl'),
}
  test('compiler_' + name,
       executable('test_' + name, 'test_@0@.c'.format(name), kernels, c_args: compiler_test_args,
                  link_with: compiler_test_support, dependencies: compiler_test_dependencies),
       env: {'HEDDLE_COMPILER': heddle_compiler.full_path()}, depends: heddle_compiler,
       suite: 'unit', timeout: 180)
endforeach
