cmocka = dependency('cmocka')
subdir('unit')
subdir('system')
subdir('bench')
