cmocka = dependency('cmocka')
subdir('support')
subdir('unit')
subdir('system')
subdir('bench')
subdir('soak')
if not get_option('fuzz')
  subdir('fuzz')
endif
