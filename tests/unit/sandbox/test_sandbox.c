/* What a confined process may and may not do, to files, sockets and processes of the test's own. */
#include "confined.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static int outcome(long result) {
  return result < 0 ? errno : 0;
}

/* The unconfined run shows that it is the sandbox that refuses. */
static void assert_refused(attempt *action, int error) {
  assert_int_equal(run_as_worker(action), error);
  assert_int_equal(run_as_worker_on_old_kernel(action), error);
  assert_int_equal(run_unconfined(action), 0);
}

static void assert_allowed(attempt *action) {
  assert_int_equal(run_as_worker(action), 0);
  assert_int_equal(run_as_worker_on_old_kernel(action), 0);
}

static int read_outside(void) {
  return outcome(open("outside/file", O_RDONLY));
}

static int list_outside(void) {
  return outcome(open("outside", O_RDONLY | O_DIRECTORY));
}

static int write_outside(void) {
  return outcome(open("outside/file", O_WRONLY));
}

static int create_outside(void) {
  return outcome(creat("outside/new", 0600));
}

static int remove_outside(void) {
  return outcome(unlink("outside/file"));
}

static int chmod_outside(void) {
  return outcome(chmod("outside/file", 0644));
}

static int truncate_outside(void) {
  return outcome(truncate("outside/file", 0));
}

static void files_outside_are_out_of_reach(void **state) {
  (void)state;
  assert_int_equal(run_as_compiler(read_outside), EACCES);
  assert_refused(read_outside, EACCES);
  assert_refused(list_outside, EACCES);
  assert_refused(write_outside, EACCES);
  assert_refused(create_outside, EACCES);
  assert_refused(chmod_outside, ENOSYS);
  assert_refused(truncate_outside, ENOSYS);
  assert_refused(remove_outside, EACCES);
}

static int use_scratch(void) {
  return outcome(mkdir("scratch/inner", 0700) || creat("scratch/file", 0600) < 0 ||
                         rename("scratch/file", "scratch/inner/file") ||
                         unlink("scratch/inner/file") || rmdir("scratch/inner")
                     ? -1
                     : 0);
}

static int link_in_scratch(void) {
  return outcome(symlink("../outside/file", "scratch/link"));
}

static void scratch_takes_files_and_directories_only(void **state) {
  (void)state;
  assert_allowed(use_scratch);
  assert_refused(link_in_scratch, ENOSYS);
}

static void extra_paths_are_readable_but_not_writable(void **state) {
  (void)state;
  char list[256];
  (void)snprintf(list, sizeof list, "/no/such/path::%s", test_path("outside"));
  struct sandbox_policy policy = {.role = SANDBOX_WORKER, .extra_readable = list};
  assert_int_equal(run_confined(policy, read_outside), 0);
  assert_int_equal(run_confined(policy, write_outside), EACCES);
}

static int read_outside_with(const char *variable, const char *value) {
  const char *old = getenv(variable);
  assert_int_equal(setenv(variable, value, 1), 0);
  int result = run_as_worker(read_outside);
  assert_int_equal(old ? setenv(variable, old, 1) : unsetenv(variable), 0);
  return result;
}

static void the_environment_names_driver_directories(void **state) {
  (void)state;
  assert_int_equal(read_outside_with("OCL_ICD_VENDORS", test_path("outside")), 0);
  assert_int_equal(read_outside_with("OPENCL_VENDOR_PATH", test_path("outside")), 0);
  assert_int_equal(read_outside_with("OCL_ICD_FILENAMES", test_path("outside/file")), 0);
  assert_int_equal(read_outside_with("LD_LIBRARY_PATH", test_path("outside")), 0);
  assert_int_equal(read_outside_with("LD_LIBRARY_PATH", ":.:outside"), EACCES);
}

static void a_registered_library_opens_its_directory(void **state) {
  (void)state;
  assert_int_equal(mkdir(test_path("vendors"), 0700), 0);
  assert_int_equal(read_outside_with("OCL_ICD_VENDORS", test_path("vendors")), EACCES);
  FILE *icd = fopen(test_path("vendors/driver.icd"), "w");
  assert_non_null(icd);
  fprintf(icd, "%s\n", test_path("outside/file"));
  assert_int_equal(fclose(icd), 0);
  assert_int_equal(read_outside_with("OCL_ICD_VENDORS", test_path("vendors")), 0);
  assert_int_equal(read_outside_with("OCL_ICD_VENDORS", test_path("vendors/driver.icd")), 0);
}

static void *idle(void *unused) {
  pause();
  return unused;
}

/* glibc names another thread through /proc/self/task. */
static int name_a_thread(void) {
  pthread_t thread;
  int error = pthread_create(&thread, NULL, idle, NULL);
  return error ? error : pthread_setname_np(thread, "driver");
}

static int read_own_maps(void) {
  return outcome(open("/proc/self/maps", O_RDONLY));
}

static int read_parent_status(void) {
  char path[64];
  (void)snprintf(path, sizeof path, "/proc/%d/status", getppid());
  return outcome(open(path, O_RDONLY));
}

static void only_its_own_proc_directory_is_visible(void **state) {
  (void)state;
  assert_allowed(read_own_maps);
  assert_allowed(name_a_thread);
  assert_refused(read_parent_status, EACCES);
}

static int signal_parent(void) {
  return outcome(kill(getppid(), SIGCONT));
}

static int read_parent_limit(void) {
  struct rlimit limit;
  return outcome(prlimit(getppid(), RLIMIT_CORE, NULL, &limit));
}

static int read_parent_memory(void) {
  static char byte;
  struct iovec place = {&byte, 1};
  return outcome(process_vm_readv(getppid(), &place, 1, &place, 1, 0));
}

static int signal_itself(void) {
  return outcome(raise(SIGUSR1));
}

static void other_processes_are_out_of_reach(void **state) {
  (void)state;
  assert_refused(signal_parent, EPERM);
  assert_refused(read_parent_limit, EPERM);
  assert_int_equal(run_as_worker(read_parent_memory), ENOSYS);
  assert_int_equal(run_as_worker(signal_itself), 128 + SIGUSR1);
  assert_int_equal(run_as_worker_on_old_kernel(signal_itself), 128 + SIGUSR1);
}

static struct sockaddr_storage server;
static socklen_t server_length;

static int listen_at(const void *address, socklen_t length) {
  int listener = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM, 0);
  server_length = sizeof server;
  assert_int_equal(bind(listener, address, length), 0);
  assert_int_equal(listen(listener, 8), 0);
  assert_int_equal(getsockname(listener, (struct sockaddr *)&server, &server_length), 0);
  return listener;
}

static int connect_to_server(void) {
  int client = socket(server.ss_family, SOCK_STREAM, 0);
  return outcome(client < 0 ? -1 : connect(client, (struct sockaddr *)&server, server_length));
}

static int open_datagram_socket(void) {
  return outcome(socket(AF_UNIX, SOCK_DGRAM, 0));
}

static void unix_sockets_cannot_connect(void **state) {
  (void)state;
  struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "outside/socket"};
  int listener = listen_at(&address, sizeof address);
  assert_refused(connect_to_server, ECONNREFUSED);
  assert_int_equal(run_confined((struct sandbox_policy){.role = SANDBOX_WORKER, .network = true},
                                connect_to_server),
                   ECONNREFUSED);
  assert_refused(open_datagram_socket, ENOSYS);
  close(listener);
}

static int send_with_fast_open(void) {
  return outcome(sendto(socket(AF_INET, SOCK_STREAM, 0), "x", 1, MSG_FASTOPEN,
                        (struct sockaddr *)&server, server_length));
}

static int run_with_remote_device(const char *host, int port_offset, attempt *action) {
  char parameters[64];
  (void)snprintf(parameters, sizeof parameters, "%s:%d/0", host,
                 ntohs(((struct sockaddr_in *)&server)->sin_port) + port_offset);
  assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  setenv("POCL_REMOTE1_PARAMETERS", parameters, 1);
  int result =
      run_confined((struct sandbox_policy){.role = SANDBOX_WORKER, .network = true}, action);
  unsetenv("POCL_REMOTE1_PARAMETERS");
  assert_true(wait(NULL) > 0); /* the broker, which ends with its worker */
  return result;
}

static void tcp_reaches_only_a_remote_device(void **state) {
  (void)state;
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  int listener = listen_at(&address, sizeof address);
  assert_refused(connect_to_server, ENOSYS);
  assert_int_equal(run_with_remote_device("127.0.0.1", 0, connect_to_server), 0);
  assert_int_equal(run_with_remote_device("localhost", -1, connect_to_server), 0);
  assert_int_equal(run_with_remote_device("127.0.0.1", -2, connect_to_server), ECONNREFUSED);
  assert_int_equal(run_with_remote_device("127.0.0.1", 1, connect_to_server), ECONNREFUSED);
  assert_int_equal(run_with_remote_device("127.0.0.2", 0, connect_to_server), ECONNREFUSED);
  assert_int_equal(run_with_remote_device("127.0.0.2", 0, send_with_fast_open), EPERM);
  close(listener);
}

/* As NVIDIA's driver does. An address with no path asks for a fresh abstract name. */
static int listen_on_abstract_socket(void) {
  struct sockaddr address = {.sa_family = AF_UNIX};
  int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (listener < 0 || bind(listener, &address, sizeof address.sa_family) < 0)
    return errno;
  return outcome(listen(listener, 1));
}

static void a_driver_may_listen_on_an_abstract_socket(void **state) {
  (void)state;
  assert_allowed(listen_on_abstract_socket);
  assert_int_equal(run_as_compiler(listen_on_abstract_socket), ENOSYS);
}

static int set_up_io_uring(void) {
  return outcome(syscall(SYS_io_uring_setup, 1, NULL));
}

static void unlisted_calls_do_not_exist(void **state) {
  (void)state;
  assert_int_equal(run_as_worker(set_up_io_uring), ENOSYS);
}

/* In a sanitized build, this runs the leak check. */
static int exit_normally(void) {
  exit(0);
}

static void exit_handlers_work(void **state) {
  (void)state;
  assert_allowed(exit_normally);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_test_directory, leave_test_directory)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(files_outside_are_out_of_reach),
      TEST(scratch_takes_files_and_directories_only),
      TEST(extra_paths_are_readable_but_not_writable),
      TEST(the_environment_names_driver_directories),
      TEST(a_registered_library_opens_its_directory),
      TEST(only_its_own_proc_directory_is_visible),
      TEST(other_processes_are_out_of_reach),
      TEST(unix_sockets_cannot_connect),
      TEST(tcp_reaches_only_a_remote_device),
      TEST(a_driver_may_listen_on_an_abstract_socket),
      TEST(unlisted_calls_do_not_exist),
      TEST(exit_handlers_work),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
