cmocka = dependency('cmocka')
subdir('support')
subdir('unit')
if is_variable('heddle_dep')
  subdir('system')
  subdir('bench')
endif
