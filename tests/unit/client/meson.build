from = '../../../client'
errors = files(from / 'lib/link/error.c')
group_size = errors + files(from / 'lib/launch/group_size.c')
unit_tests = {
  'figures': errors + files(from / 'lib/resources/figures.c', from / 'lib/resources/occupancy.c'),
  'group_size': group_size,
  'host_memory': files(from / 'icd/host_memory.c'),
  'launch_grid': group_size + files(from / 'lib/launch/default_local.c',
                                    from / 'lib/launch/grid.c'),
  'mappings': files(from / 'lib/memory/mappings.c'),
}
