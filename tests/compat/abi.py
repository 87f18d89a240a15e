"""Lists what a program compiled against the public headers relies on.

clang gives the declarations, and a generated program prints their offsets, sizes and values. A
struct's size is a fact only if the struct may not grow.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterator

Node = dict[str, Any]
Fact = tuple[str, str, list[str]]  # a name, a printf format, and the C expressions for it

PACKAGES = Path(__file__).resolve().parents[2] / "deploy/packages"
CLANG = "clang-" + subprocess.check_output([PACKAGES, "llvm-version"], text=True).strip()


def clang(include: Path, source: str, *options: str) -> str:
    return subprocess.run([CLANG,  "-std=c11", f"-I{include}", "-xc", "-", *options],
                          input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def children(node: Node, kind: str) -> list[Node]:
    return [child for child in node.get("inner", []) if child["kind"] == kind]


def type_of(node: Node) -> str:
    return re.sub(r"\b(struct|union|enum) ", "", node["type"]["qualType"])


def base_type(node: Node) -> str:
    return str(re.findall(r"\w+", type_of(node).replace("const ", ""))[0])


def fixed_records(records: dict[str, Node], functions: list[Node]) -> set[str]:
    """Those that lie inside others, and those that callers allocate without stating their size."""
    fields = {name: children(record, "FieldDecl") for name, record in records.items()}
    pending = [base_type(parameter) for function in functions
               for parameter in children(function, "ParmVarDecl")
               if type_of(parameter).count("*") < 2]
    allocated = set()
    while pending:
        if (name := pending.pop()) in records and name not in allocated:
            allocated.add(name)
            pending += map(base_type, fields[name])
    sized = {name for name, (first, *_) in fields.items()
             if (first["name"], type_of(first)) == ("size", "size_t")}
    embedded = {base_type(field) for members in fields.values() for field in members
                if "*" not in type_of(field)}
    returned = {base_type(function) for function in functions
                if "*" not in type_of(function).partition("(")[0]}
    return (allocated - sized) | embedded | returned


def record_facts(record: Node, fixed: bool) -> Iterator[Fact]:
    name, fields = record["name"], children(record, "FieldDecl")
    spelling = f"{record['tagUsed']} {name}"
    if fixed:
        yield spelling, f"{len(fields)} fields in %lld bytes", [f"sizeof({spelling})"]
    for position, field in enumerate(fields):
        yield (f"field {name}.{field['name']}", f"{type_of(field)}, number {position}, at %lld",
               [f"offsetof({spelling}, {field['name']})"])


def declared_facts(unit: Node) -> Iterator[Fact]:
    def public(kind: str) -> list[Node]:
        return [node for node in children(unit, kind) if node.get("name", "").startswith("heddle_")]

    functions = public("FunctionDecl")
    for function in functions:
        yield f"function {function['name']}", type_of(function), []
    for typedef in public("TypedefDecl"):
        if type_of(typedef) != typedef["name"]:
            yield f"typedef {typedef['name']}", type_of(typedef), []
    for enum in public("EnumDecl"):
        yield f"enum {enum['name']}", "%lld bytes", [f"sizeof(enum {enum['name']})"]
    for enum in children(unit, "EnumDecl"):
        for value in children(enum, "EnumConstantDecl"):
            if value["name"].startswith("HEDDLE_"):
                yield f"value {value['name']}", "%lld", [value["name"]]
    records = {node["name"]: node for node in public("RecordDecl") if "completeDefinition" in node}
    fixed = fixed_records(records, functions)
    for name, record in records.items():
        yield from record_facts(record, name in fixed)


def macro_facts(definitions: str) -> Iterator[Fact]:
    """Sets of kinds are left out, since they grow with their enumeration."""
    for name in re.findall(r'^#define (HEDDLE_\w+) [^_"\n]', definitions, re.MULTILINE):
        if not name.startswith("HEDDLE_KINDS_"):
            yield f"value {name}", "%lld", [name]


def facts(source_dir: Path) -> dict[str, str]:
    include = source_dir / "client/include"
    headers = "".join(f"#include <{header.relative_to(include)}>\n"
                      for header in sorted(include.rglob("*.h")))
    unit = json.loads(clang(include, headers, "-fsyntax-only", "-Xclang", "-ast-dump=json"))
    found = [*declared_facts(unit), *macro_facts(clang(include, headers, "-E", "-dM"))]
    calls = "".join(
        f'printf("{text}\\n"{"".join(f", (long long)({value})" for value in values)});\n'
        for _, text, values in found)
    with tempfile.TemporaryDirectory() as directory:
        probe = f"{directory}/probe"
        clang(include, f"{headers}#include <stdio.h>\nint main(void) {{\n{calls}}}\n", "-o", probe)
        lines = subprocess.check_output([probe], text=True).splitlines()
    return {name: line for (name, _, _), line in zip(found, lines, strict=True)}
