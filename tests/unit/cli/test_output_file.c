#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixtures.h"
#include "proto/base/alloc.h"
#include "support/failure.h"
#include "support/output_file.h"

static int enter_directory(void **state) {
  *state = xstrdup("/tmp/heddle-output-XXXXXX");
  return mkdtemp(*state) ? chdir(*state) : -1;
}

/* Removing the directory fails if a temporary file was left behind. */
static int leave_directory(void **state) {
  AUTO_FREE char *directory = *state;
  unlink("out");
  unlink("link");
  failure_clear();
  return chdir("/") || rmdir(directory);
}

static bool write_text(const char *path, const char *text) {
  AUTO(output_file_clear) struct output_file file;
  if (!output_file_plan_buffer(&file, path, "x") || !output_file_open(&file))
    return false;
  fputs(text, file.stream);
  return output_file_close(&file) && output_file_commit(&file);
}

static void assert_contents(const char *path, const char *expected) {
  char text[64] = {0};
  FILE *stream = fopen(path, "re");
  assert_non_null(stream);
  assert_non_null(fgets(text, sizeof text, stream));
  fclose(stream);
  assert_string_equal(text, expected);
}

static void a_link_is_followed_and_the_mode_kept(void **state) {
  (void)state;
  assert_int_equal(symlink("out", "link"), 0);
  assert_true(write_text("link", "first"));
  assert_int_equal(chmod("out", 0640), 0);
  assert_true(write_text("link", "second"));
  assert_contents("out", "second");
  struct stat status;
  assert_int_equal(lstat("link", &status), 0);
  assert_true(S_ISLNK(status.st_mode));
  assert_int_equal(stat("out", &status), 0);
  assert_int_equal(status.st_mode & ACCESSPERMS, 0640);
}

static void another_users_file_keeps_its_owner(void **state) {
  (void)state;
  enum { WRITER = 12345 };
  if (geteuid() != 0) {
    print_message("needs root\n");
    skip();
  }
  assert_true(write_text("out", "the older, longer text"));
  assert_int_equal(chmod("out", DEFFILEMODE) || chmod(".", ACCESSPERMS) || seteuid(WRITER), 0);
  bool written = write_text("out", "new");
  assert_int_equal(seteuid(0), 0);
  assert_true(written);
  assert_contents("out", "new");
  struct stat status;
  assert_int_equal(stat("out", &status), 0);
  assert_int_equal(status.st_uid, 0);
}

static void a_failed_write_leaves_the_old_file(void **state) {
  (void)state;
  assert_true(write_text("out", "old"));
  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
  bool written = write_text("out", "longer than the limit");
  setrlimit(RLIMIT_FSIZE, &usual);
  assert_false(written);
  assert_int_equal(failure_status(), STATUS_FAILED);
  assert_contents("out", "old");
}

static void impossible_places_are_refused(void **state) {
  (void)state;
  assert_refused(write_text("absent/out", ""), "No such file");
  assert_refused(write_text(".", ""), "Is a directory");
  assert_refused(write_text("out/", ""), "Is a directory");
  assert_int_equal(symlink("link", "link"), 0);
  assert_refused(write_text("link", ""), "symbolic links");
}

#define IN_DIRECTORY(test) cmocka_unit_test_setup_teardown(test, enter_directory, leave_directory)

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_DIRECTORY(a_link_is_followed_and_the_mode_kept),
      IN_DIRECTORY(another_users_file_keeps_its_owner),
      IN_DIRECTORY(a_failed_write_leaves_the_old_file),
      IN_DIRECTORY(impossible_places_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
