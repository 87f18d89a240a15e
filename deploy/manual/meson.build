# These come from running the programs, which a cross or sanitizer build may be unable to do.
if not meson.can_run_host_binaries() or get_option('b_sanitize') != 'none'
  subdir_done()
endif

modules = files('help_text.py', 'roff.py')
daemon_docs = files('../../docs/reference/daemon.md')
foreach page, inputs : {
  'heddle.1': heddle_cli,
  'libheddle.3': files('../../docs/reference/library.md', '../../client/include/heddle.h'),
  'heddled.conf.5': daemon_docs,
  'heddled.8': [heddled, daemon_docs],
}
  custom_target(
    input: inputs, output: page, capture: true, depend_files: modules, depends: libheddle,
    command: [python, '-B', files('pages.py'), page, meson.project_version(), '@INPUT@'],
    install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[-1])
endforeach

completions = get_option('datadir') / 'bash-completion/completions'
custom_target(
  'completion', input: ['completion.bash.in', heddle_cli, heddled], output: 'heddle',
  capture: true, depend_files: modules, command: [python, '-B', files('completion.py'), '@INPUT@'],
  install: true, install_dir: completions)
install_symlink('heddled', pointing_to: 'heddle', install_dir: completions)
