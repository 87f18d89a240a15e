core_support = static_library('core_support', 'support.c', dependencies: cmocka)

group_size_sources = files('../../../client/lib/error.c', '../../../client/lib/group_size.c')

# Each test, with the sources that it needs besides the libraries.
core_tests = {
  'batches': files('simulator.c'),
  'boxes': [],
  'chores': files('../../../daemon/loop/chore.c', '../../../daemon/loop/log.c',
                  '../../../daemon/loop/loop.c'),
  'delta': delta_source,
  'exposition': files('../../../daemon/loop/log.c', '../../../daemon/service/exposition.c'),
  'figures': files('../../../client/lib/error.c', '../../../client/lib/figures.c',
                   '../../../client/lib/occupancy.c'),
  'frame': [],
  'group_size': group_size_sources,
  'host_memory': files('../../../client/icd/host_memory.c'),
  'launch_grid': group_size_sources + files('../../../client/lib/default_local.c',
                                            '../../../client/lib/grid.c'),
  'mappings': files('../../../client/lib/mappings.c'),
  'placement': [],
  'ranges': [],
  'rates': [],
  'rules': [],
  'scalar': files('../../../client/lib/scalar.c'),
  'sharing': [],
  'unset': [],
  'uplink': [],
  'usage_log': usage_log_source,
}
foreach name, sources : core_tests
  test('core_' + name,
       executable('test_core_' + name, 'test_' + name + '.c', sources,
                  include_directories: public_headers, link_with: core_support,
                  dependencies: [daemon_logic, cmocka, libm]),
       suite: 'unit')
endforeach
