if not systemd.found()
  subdir_done()
endif

# Nothing is installed in /etc: tmpfiles copies the sample there, unless a file exists.
sample_dir = prefix / get_option('datadir') / 'heddle'
install_data('heddled.conf', install_dir: sample_dir)
install_data('sysusers.conf', rename: 'heddle.conf', install_dir: 'lib/sysusers.d')
install_data('user-generator', rename: 'heddle-generator',
             install_dir: 'lib/systemd/user-generators', install_mode: 'rwxr-xr-x')

unit_paths = {'bindir': bin_dir, 'sampledir': sample_dir}
foreach name, place : {'tmpfiles.conf': ['lib/tmpfiles.d', 'heddle.conf'],
                       'system.service': ['lib/systemd/system', 'heddled.service'],
                       'user.service': ['lib/systemd/user', 'heddled.service']}
  install_data(configure_file(input: name + '.in', output: name, configuration: unit_paths),
               install_dir: place[0], rename: place[1])
endforeach
