"""How long a detached job's results stay, and who gets what it prints."""

from harness import wait_until
from scenarios import LIBRARY, DaemonTest

TEN_MINUTES = 600


class ResultsLife(DaemonTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def submit(self, kernel, *arguments):
        return int(self.run_kernel(LIBRARY, kernel, "--global", 2, *arguments, "--detach").stdout)

    def submit_with_two_outputs(self, *options):
        return self.submit("write_then_read", "first=zeros:2", "second=zeros:2", *options)

    def seconds_left(self, job):
        return self.heddle_json("wait", job)["results_seconds"]

    def test_they_keep_their_life_until_every_output_has_arrived(self):
        job = self.submit_with_two_outputs()
        self.heddle("wait", job)
        self.heddle("wait", job, "--out", "first=first.npy")
        self.heddle("wait", job, "--out", "second=/dev/full", status=1)
        with open("/dev/full", "w") as full:
            self.heddle("wait", job, "--print", "second", stdout=full, status=1)
        self.assertGreater(self.seconds_left(job), TEN_MINUTES)
        self.heddle("wait", job, "--print", "second")
        self.assertLessEqual(self.seconds_left(job), TEN_MINUTES)

    def test_inputs_and_kept_buffers_need_not_be_fetched(self):
        for job, name in ((self.submit("twice", "in=iota:2", "out=zeros:2"), "out"),
                          (self.submit_with_two_outputs("--keep", "first=label"), "second")):
            self.heddle("wait", job, "--print", name)
            self.assertLessEqual(self.seconds_left(job), TEN_MINUTES)

    def test_one_cancel_frees_the_buffers_of_a_job_in_any_state(self):
        done = self.submit("add", "x=zeros:2", "amount=1")
        self.heddle("wait", done)
        running = self.submit("spin", "x=zeros:2")
        wait_until(lambda: self.job_states()[running] == "running", "the job to start")
        queued = self.submit("add", "x=zeros:2", "amount=1")
        for job in (queued, running, done):
            self.heddle("cancel", job)
        self.heddle("cancel", self.submit("add", "x=zeros:2", "amount=1", "--break", "add"))
        wait_until(lambda: self.status()["buffers"] == 0, "the buffers to go")
        self.heddle("shutdown")


class LongOutput(DaemonTest):
    """Each job prints 6 MiB, and the daemon stores 4."""

    LINE = "x" * 1023 + "\n"
    LINES = 6 * 1024

    def setUp(self):
        super().setUp()
        self.start_daemon()
        self.launch = (self.write("chat.cl", f"""kernel void chat(void) {{
  printf("{self.LINE[:-1]}\\n");
}}
"""), "chat", "--global", self.LINES, "--local", 64)

    def assert_whole(self, result):
        self.assertEqual(result.stdout.count(self.LINE), self.LINES)
        self.assertNotIn("cut off", result.stderr)

    def test_a_resumable_run_shows_all_of_it(self):
        self.assert_whole(self.run_kernel(*self.launch, "--resumable"))

    def test_continue_shows_all_of_it_and_a_later_wait_says_that_it_cannot(self):
        self.run_kernel(*self.launch, "--break", 2)
        self.heddle("delete", 1)
        self.assert_whole(self.heddle("continue", 1))
        self.assertIn("cut off", self.heddle("wait", 1).stderr)
