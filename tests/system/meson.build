subdir('kernels')

fixture = declare_dependency(
  link_with: static_library('fixture', 'fixture.c', dependencies: [support, heddle_dep, cmocka]),
  dependencies: [support, heddle_dep, cmocka, threads])

foreach topic : ['arguments', 'buffers', 'cancelling', 'check', 'devices', 'dispatch', 'events',
                 'failures', 'host_turns', 'images', 'inspect', 'keeping', 'launches', 'process',
                 'programs', 'stopped_jobs', 'temporaries', 'tensors', 'transfers', 'tuning',
                 'waiting']
  name = 'library_' + topic
  test(name, executable(name, name + '.c', dependencies: fixture), suite: 'system', timeout: 600)
endforeach
test('library_split',
     executable('library_split', 'library_split.c', 'split_model.c', dependencies: fixture),
     suite: 'system', timeout: 600)
test('library_resources',
     executable('library_resources', 'library_resources.c', dependencies: fixture),
     suite: 'system', timeout: 600)

executable('stepper', 'stepper.c', dependencies: heddle_dep)
executable('opencl_program', 'opencl_program.c', dependencies: opencl)

# test_resources.py builds this itself, with NVIDIA's header. The target gives the linter its flags.
static_library(
  'occupancy-sweep', 'occupancy_sweep.c', dependencies: heddle_dep, build_by_default: false)

executable('launch_row', 'launch_row.c', dependencies: heddle_dep)
shared_module(
  'faulty_driver', 'faulty_driver.c', override_options: ['b_sanitize=none'],
  dependencies: [opencl.partial_dependency(compile_args: true), threads])

executable('opencl_answers', 'opencl_answers.c', dependencies: opencl)
shared_module(
  'mock_vendor', 'mock_vendor.c', override_options: ['b_sanitize=none'], include_directories: root,
  dependencies: opencl.partial_dependency(compile_args: true))
