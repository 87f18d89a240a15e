"""`.ci/layers` accepts includes that point down, and no others."""

import sys

from harness import SOURCE_DIR, SystemTest

TABLE = """# a comment
shared:    base < .
app/one:   /shared/. < low < left, right
           < .
app/two:   /shared/base < .
"""
FILES = ["shared/base/a.h", "shared/wire.proto", "app/one/low/a.h", "app/one/low/deep/a.h",
         "app/one/left/a.h", "app/one/right/a.h", "app/one/main.h", "app/two/main.h"]


class Layers(SystemTest):
    def check(self, source, include, status):
        self.write(".ci/layers.txt", TABLE)
        for name in FILES:
            self.write(name, "")
        added = self.write(source, f"#include <stdio.h>\n#include {include}\n")
        output = self.execute(sys.executable, SOURCE_DIR / ".ci/layers", self.directory,
                              status=status).stdout
        added.unlink()
        return output

    def test_includes_may_point_down_or_stay_in_their_layer(self):
        for source, include in [("app/one/left/b.c", '"app/one/low/deep/a.h"'),
                                ("app/one/low/deep/b.c", '"../a.h"'),
                                ("app/one/b.c", '"right/a.h"'),
                                ("app/one/low/b.c", '"shared/wire.pb-c.h"'),
                                ("app/two/b.c", '"shared/base/a.h"')]:
            with self.subTest(source):
                self.check(source, include, 0)

    def test_includes_may_not_point_up_or_across(self):
        for source, include in [("app/one/low/b.c", '"app/one/left/a.h"'),
                                ("app/one/low/b.h", '"../main.h"'),
                                ("app/one/left/b.c", "<app/one/right/a.h>"),
                                ("app/one/b.c", '"app/two/main.h"'),
                                ("app/two/b.c", '"shared/wire.pb-c.h"')]:
            with self.subTest(source):
                self.assertIn(f"{source}:2: includes", self.check(source, include, 1))

    def test_a_new_folder_needs_a_layer(self):
        self.assertIn("is in no layer", self.check("app/one/new/b.c", "<math.h>", 1))
