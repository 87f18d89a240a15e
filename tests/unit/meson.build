unit_support = declare_dependency(
  link_with: static_library('unit-support', 'support.c', include_directories: root,
                            dependencies: cmocka),
  include_directories: [root, public_headers], dependencies: [common, cmocka, libm])

# Each of these folders gives a table of its tests, with the sources that each needs.
foreach folder : ['proto', 'common', 'worker', 'heddled', 'client']
  subdir(folder)
  foreach name, sources : unit_tests
    test(folder + '_' + name,
         executable('test_@0@_@1@'.format(folder, name), folder / 'test_' + name + '.c', sources,
                    dependencies: unit_support),
         suite: 'unit')
  endforeach
endforeach

subdir('compiler')
subdir('sandbox')
subdir('cli')
subdir('inspect')
