"""Prints the bash completion, with the verbs and options that the programs' --help gives.

    completion.py TEMPLATE HEDDLE HEDDLED
"""

import sys
from pathlib import Path

import help_text

# These verbs' help refers to that of `run` instead of repeating it.
ALL_OF_RUN_BUT: dict[str, set[str]] = {
    "check": {"--detach", "--trace"}, "debug": {"--detach"}, "info": set()}
SOME_OF_RUN = {"tune": {"--global", "--groups", "--offset", "-D", "-U", "-I", "--cl-option",
                        "--headers", "--link", "--link-option", "--device", "--seed"}}


def words(options: set[str]) -> str:
    return " ".join(sorted(options))


def main(template: str, heddle: str, heddled: str) -> None:
    options = {verb: help_text.options(page) for verb, page in help_text.verbs(heddle).items()}
    options["run"].add("-U")  # its help has this within the line of -D
    for verb, refused in ALL_OF_RUN_BUT.items():
        options[verb] |= options["run"] - refused
    for verb, taken in SOME_OF_RUN.items():
        options[verb] |= options["run"] & taken
    values = {
        "@VERBS@": " ".join(options),
        "@VERB_OPTIONS@": "\n    ".join(f"[{verb}]='{words(options[verb])}'" for verb in options),
        "@COMMON_OPTIONS@": words(help_text.options(help_text.read(heddle))),
        "@DAEMON_OPTIONS@": words(help_text.options(help_text.read(heddled))),
    }
    text = Path(template).read_text(encoding="utf-8")
    for name, value in values.items():
        text = text.replace(name, value)
    print(text, end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
