"""`heddle map`: as characters, in colour, and as a PNG file."""

import re

import numpy as np
import png_model

from harness import HEDDLE
from inspection import EVEN_STATE, GROUP, LINE, ODD_STATE, PLANE, InspectionTest
from terminal import Terminal

REMAINDERS = np.arange(60).reshape(6, 10) % 7


class Map(InspectionTest):
    def start_plane(self):
        self.start(*PLANE, "--break", LINE["plane"])

    def test_states_have_a_legend_with_counts(self):
        self.stop_tile_at("add", "--active-groups", 1)
        grid, legend = self.text("map").stdout.split("\n\n")
        self.assertEqual("".join(grid.split()),
                         (EVEN_STATE[0] + ODD_STATE[0]) * (GROUP // 2) + "." * 3 * GROUP)
        self.assertCountEqual(legend.splitlines()[:3], [
            *(f"{state[0]}  {state}: 32 threads" for state in (EVEN_STATE, ODD_STATE)),
            ".  not-started: 192 threads"])

    def test_an_expression_as_characters_and_as_json(self):
        self.start_plane()
        self.assertEqual(self.text("map", "cell % 7 + 2").stdout.splitlines()[:6],
                         ["".join(map(str, row)) for row in REMAINDERS + 2])
        picture = self.ask("map", "cell % 7")
        labels = np.array([int(shade["label"]) for shade in picture["legend"]])
        np.testing.assert_array_equal(labels[picture["cells"]], REMAINDERS)
        self.assertEqual([shade["threads"] for shade in picture["legend"]],
                         list(np.bincount(REMAINDERS.ravel())))

    def test_a_terminal_gets_colour_unless_it_declines(self):
        self.start_plane()
        command = [HEDDLE, "map", self.job, "cell % 7"]
        screen = Terminal(self, *command, columns=10, env={"COLORTERM": "truecolor"}).rest()
        halves = re.findall(r"\[38;2;([\d;]+)m\x1b\[48;2;([\d;]+)m\u2580", screen)
        swatches = np.array(re.findall(r"\[38;2;([\d;]+)m\u2588", screen))
        np.testing.assert_array_equal(np.reshape(halves, (3, 10, 2)).swapaxes(1, 2).reshape(6, 10),
                                      swatches[REMAINDERS])
        self.assertEqual(Terminal(self, *command, env={"NO_COLOR": "1"}).rest(),
                         self.text("map", "cell % 7").stdout)

    def test_a_png_is_scaled_up_and_has_the_legend(self):
        self.start_plane()
        legend = self.ask("map", "cell % 7", "--png", "map.png")["legend"]
        colours = np.array([list(bytes.fromhex(shade["color"][1:])) for shade in legend])
        self.assertEqual(len(np.unique(colours, axis=0)), 7)
        pixels = png_model.decode((self.directory / "map.png").read_bytes())
        zoom = 512 // 10
        np.testing.assert_array_equal(pixels[:6 * zoom, :10 * zoom],
                                      colours[REMAINDERS].repeat(zoom, 0).repeat(zoom, 1))
        self.assertCountEqual(np.unique(pixels[6 * zoom:].reshape(-1, 3), axis=0).tolist(),
                              [[0, 0, 0], [255, 255, 255], *colours.tolist()])
        self.assertIn("--png", self.text("map", "--png", "absent/map.png", status=2).stderr)
