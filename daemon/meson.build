subdir('base')

# What needs no process or device, and so has unit tests.
daemon_logic = declare_dependency(
  link_with: static_library(
    'daemon-logic',
    'memory/ranges.c', 'memory/unset.c',
    'scheduler/grid.c', 'scheduler/policy.c', 'scheduler/rates.c',
    c_args: strict, dependencies: base),
  dependencies: base)

subdir('sandbox')
subdir('inspect')
subdir('compiler')
subdir('worker')
subdir('cache')
subdir('remote')
subdir('service')

daemon_sources = [
  embed.process('scheduler/grid_prelude.cl', 'scheduler/group_prelude.cl'),
  files(
    'cache/build.c', 'cache/cache.c', 'cache/compile.c', 'cache/describe.c', 'cache/program.c',
    'cache/driver_input.c', 'cache/source.c', 'cache/store.c',
    'loop/chore.c', 'loop/helper.c', 'loop/log.c', 'loop/loop.c',
    'memory/allocation.c', 'memory/coherence.c', 'memory/copies.c', 'memory/kept.c', 'memory/locks.c',
    'scheduler/advance.c', 'scheduler/asks.c', 'scheduler/attach.c', 'scheduler/checks.c', 'scheduler/command.c',
    'scheduler/device.c', 'scheduler/images.c', 'scheduler/job.c', 'scheduler/lane.c',
    'scheduler/launch.c', 'scheduler/merge.c', 'scheduler/plan.c', 'scheduler/pool.c',
    'scheduler/deadline.c', 'scheduler/quota.c', 'scheduler/rescue.c',
    'scheduler/prelude.c', 'scheduler/progress.c', 'scheduler/resumable.c', 'scheduler/split.c',
    'scheduler/submit.c', 'scheduler/survey.c', 'scheduler/trace.c', 'scheduler/turns.c',
    'scheduler/watchers.c', 'scheduler/whole.c', 'scheduler/worker.c',
    'server/buffer_requests.c', 'server/build_requests.c', 'server/config.c', 'server/handles.c',
    'server/inspect_requests.c', 'server/job_facts.c', 'server/lifetime.c', 'server/listen.c', 'server/real_drivers.c',
    'server/settings.c', 'server/headroom.c', 'server/inherited.c', 'server/job_ids.c', 'server/stalls.c',
    'server/main.c', 'server/reports.c', 'server/requests.c', 'server/session.c', 'server/user.c'),
  files('server/winner_requests.c', 'winners/file.c', 'winners/winners.c'),
  remote_sources, service_sources,
]
llvm_version = run_command(llvm_config, '--version', check: true).stdout().strip()
daemon_args = strict + [
  '-DHELPERS_FROM_BIN="@0@"'.format(helpers_from_bin), '-DLLVM_VERSION="@0@"'.format(llvm_version)]
daemon_dependencies = [
  daemon_logic, stream, sandbox, cache_messages, compiler_messages, worker_messages,
  remote_dependencies, service_dependencies, dependency('inih'), dependency('jansson'), mbedcrypto]
