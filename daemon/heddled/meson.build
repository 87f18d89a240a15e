subdir('cache')

daemon_sources = files(
  'loop/counters.c', 'loop/helper.c', 'loop/log.c', 'loop/loop.c', 'loop/offload.c',
  'config/config.c', 'config/settings.c', 'config/uid.c',
  'policy/policy.c', 'policy/preference.c', 'policy/rates.c',
  'cache/cache.c', 'cache/source.c', 'cache/store.c',
  'tuning/file.c', 'tuning/tuning.c',
  'clients/headroom.c', 'clients/remote.c', 'clients/session.c', 'clients/tokens.c',
  'clients/trace.c', 'clients/user.c',
  'devices/deadline.c', 'devices/device.c', 'devices/device_discovery.c', 'devices/worker.c',
  'buffers/allocation.c', 'buffers/coherence.c', 'buffers/copies.c', 'buffers/kept.c',
  'buffers/locks.c',
  'pool/pool.c', 'pool/rescue.c', 'pool/turns.c',
  'builds/binaries.c', 'builds/build.c', 'builds/compile.c', 'builds/describe.c',
  'builds/driver_input.c', 'builds/inquiry.c', 'builds/limits.c', 'builds/load.c',
  'builds/program.c',
  'queue/command.c', 'queue/expiry.c', 'queue/job.c', 'queue/job_ids.c', 'queue/launch.c',
  'queue/mapping.c', 'queue/order.c', 'queue/queue.c', 'queue/quota.c', 'queue/unset_tracking.c',
  'queue/waiters.c',
  'run/execution.c', 'run/plan.c', 'run/prelude.c',
  'run/host/host.c',
  'run/unsplit/unsplit.c',
  'run/split/merge.c', 'run/split/shard.c', 'run/split/split.c',
  'run/debug/checks.c', 'run/debug/inspect_queue.c', 'run/debug/progress.c',
  'run/debug/resumable.c',
  'run/scheduler/attach.c', 'run/scheduler/fallback.c', 'run/scheduler/scheduler.c',
  'service/blocked_clients.c', 'service/drain.c', 'service/exposition.c', 'service/health.c',
  'service/http.c', 'service/inherited.c', 'service/lifetime.c', 'service/metrics.c',
  'service/monitor.c', 'service/notify.c', 'service/real_drivers.c', 'service/slow_builds.c',
  'server/buffer_requests.c', 'server/build_requests.c', 'server/chunks.c', 'server/handles.c',
  'server/inspect_requests.c', 'server/job_facts.c', 'server/listen.c', 'server/main.c',
  'server/reports.c', 'server/requests.c', 'server/submit.c', 'server/tuning_requests.c',
)
daemon_sources += embed.process('run/grid_prelude.cl', 'run/group_prelude.cl')

daemon_args = strict + [
  '-DHELPERS_FROM_BIN="@0@"'.format(helpers_from_bin), '-DLLVM_VERSION="@0@"'.format(llvm_version)]
daemon_dependencies = [
  common, stream, sandbox, cache_messages, compiler_messages, worker_messages,
  dependency('inih'), dependency('jansson'), mbedcrypto,
  opencl.partial_dependency(compile_args: true)]
if systemd.found()
  daemon_dependencies += declare_dependency(dependencies: systemd, compile_args: '-DHAVE_SYSTEMD')
endif
