subdir('common')
subdir('compiler')
subdir('worker')
subdir('heddled')
