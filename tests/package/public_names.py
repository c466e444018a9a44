#!/usr/bin/python3
"""Checks that every public name has a /// comment and is in the reference.

A name is public if it is in namespace phasor but not in `detail`, or is a public member of such a name, or is a
PHASOR_ macro. Each overload needs its own comment, since an editor shows them one at a time. The reference must have
the name as code, and a member in the same section as its class. A comment that starts with "Internal" marks a member
that only the library may use, which the reference then leaves out.
"""

import argparse
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from clang.cindex import AccessSpecifier, Cursor, CursorKind, Diagnostic, TranslationUnit

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "include"
KEEP_GOING = 0x200  # libclang's option to parse on after a missing header, which the bindings do not name

CLASSES = {CursorKind.CLASS_DECL, CursorKind.STRUCT_DECL, CursorKind.CLASS_TEMPLATE, CursorKind.ENUM_DECL}
TEMPLATE_PARAMETERS = {
    CursorKind.TEMPLATE_TYPE_PARAMETER,
    CursorKind.TEMPLATE_NON_TYPE_PARAMETER,
    CursorKind.TEMPLATE_TEMPLATE_PARAMETER,
}
NOT_NAMES = TEMPLATE_PARAMETERS | {
    CursorKind.CXX_ACCESS_SPEC_DECL,
    CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
    CursorKind.DESTRUCTOR,
    CursorKind.USING_DIRECTIVE,
    CursorKind.USING_DECLARATION,
}
# The parameter types of expr/misuse.hpp, whose overloads only turn a wrong call into advice.
ADVICE = re.compile(r"\b(non_array|array_or_non_array|other_argument)\b")


@dataclass(frozen=True)
class Name:
    """One declaration. `owner` is the class or enumeration of a member, and otherwise empty."""

    file: Path
    line: int
    owner: str
    spelling: str
    comment: str

    def __str__(self) -> str:
        return f"{self.owner}::{self.spelling}" if self.owner else self.spelling


def file_of(cursor: Cursor) -> Path:
    return Path(cursor.location.file.name if cursor.location.file else "")


def parse() -> TranslationUnit:
    source = "".join(f"#include <{header.relative_to(INCLUDE)}>\n" for header in sorted(INCLUDE.rglob("*.hpp")))
    folders = os.environ.get("PHASOR_LINT_INCLUDES", "").split()
    if nvcc := shutil.which("nvcc"):
        toolkit = Path(nvcc).resolve().parents[1]
        folders += [f"{toolkit}/include", f"{toolkit}/include/cccl"]
    flags = ["-std=c++20", f"-I{INCLUDE}", "-w", "-ferror-limit=0"]
    # Parsed as C++, since only declarations matter.
    flags += ["-D__launch_bounds__(...)=", "-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP"]
    return TranslationUnit.from_source(
        "every_header.cpp",
        flags + [f"-isystem{folder}" for folder in folders],
        [("every_header.cpp", source)],
        TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD | TranslationUnit.PARSE_SKIP_FUNCTION_BODIES | KEEP_GOING,
    )


def unmet_needs(ours: list[Cursor]) -> dict[Path, str]:
    """For each header that needs a package that is absent, the file that it lacks."""
    includes = [cursor for cursor in ours if cursor.kind == CursorKind.INCLUSION_DIRECTIVE]
    needs: dict[Path, str] = {}
    for cursor in includes:
        try:
            cursor.get_included_file().name  # noqa: B018
        except (AssertionError, AttributeError):
            needs[file_of(cursor)] = cursor.spelling
    while inherited := {
        file_of(cursor): needs[INCLUDE / cursor.spelling]
        for cursor in includes
        if INCLUDE / cursor.spelling in needs and file_of(cursor) not in needs
    }:
        needs |= inherited
    return needs


def needs_no_entry(cursor: Cursor) -> bool:
    """Whether it is declared elsewhere, a deduction guide, a defaulted or deleted function, or only advice."""
    if cursor.semantic_parent != cursor.lexical_parent and not cursor.spelling.startswith("operator"):
        return True
    if cursor.kind in CLASSES:
        return not cursor.is_definition()
    if cursor.kind in NOT_NAMES or not cursor.spelling or cursor.spelling.startswith("<deduction guide"):
        return True
    parameters = (child.type.spelling for child in cursor.get_children() if child.kind == CursorKind.PARM_DECL)
    return cursor.is_default_method() or cursor.is_deleted_method() or any(map(ADVICE.search, parameters))


def names_in(scope: Cursor, owner: str = "") -> Iterator[Name]:
    for cursor in scope.get_children():
        if cursor.kind == CursorKind.FRIEND_DECL:
            yield from (name for name in names_in(cursor, owner) if name.spelling.startswith("operator"))
        elif cursor.access_specifier in (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED):
            continue
        elif cursor.kind == CursorKind.NAMESPACE:
            if cursor.spelling != "detail":
                yield from names_in(cursor)
        elif (cursor.kind.is_declaration() or cursor.kind == CursorKind.CONCEPT_DECL) and not needs_no_entry(cursor):
            spelling = cursor.spelling if cursor.spelling.startswith("operator") else cursor.spelling.partition("<")[0]
            name = Name(file_of(cursor), cursor.location.line, owner, spelling, cursor.raw_comment or "")
            yield name
            if cursor.kind in CLASSES and not is_internal(name):
                yield from names_in(cursor, spelling)


def public_names(ours: list[Cursor]) -> Iterator[Name]:
    macros: dict[str, Name] = {}
    for cursor in ours:
        if cursor.kind == CursorKind.NAMESPACE and cursor.spelling == "phasor":
            yield from names_in(cursor)
        elif cursor.kind == CursorKind.MACRO_DEFINITION and not cursor.spelling.startswith("PHASOR_DETAIL_"):
            # Clang attaches no comments to macros.
            above = file_of(cursor).read_text().splitlines()[cursor.location.line - 2]
            macros[cursor.spelling] = Name(file_of(cursor), cursor.location.line, "", cursor.spelling, above)
    yield from macros.values()


def with_own_comments(names: Iterable[Name]) -> Iterator[Name]:
    """Clang carries a comment on to the next enumerator or macro call, which it does not describe."""
    last: Name | None = None
    for name in names:
        repeats = last and (last.file, last.comment) == (name.file, name.comment) and last.line < name.line
        between = name.file.read_text().splitlines()[last.line : name.line] if last and repeats else []
        yield replace(name, comment="") if between and not any("///" in line for line in between) else name
        last = name


def is_internal(name: Name) -> bool:
    return name.comment.lstrip("/< ").startswith("Internal")


def reference_sections() -> list[set[str]]:
    """The identifiers that each section of the reference has as code."""
    sections = re.split(r"^#+ ", (ROOT / "docs/reference.md").read_text(), flags=re.MULTILINE)
    return [set(re.findall(r"\w+", " ".join(re.findall(r"`+([^`]+)`+", section)))) for section in sections]


def faults_of(name: Name, sections: list[set[str]]) -> Iterator[str]:
    if not name.comment.startswith("///"):
        yield "has no /// comment"
    if name.spelling.isidentifier() and not is_internal(name):
        words = {name.spelling, name.owner or name.spelling}
        if not any(words <= section for section in sections):
            yield "is not in the reference" + (f", in a section with {name.owner}" if name.owner else "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*", help="headers, folders or names to check; by default, all")
    parser.add_argument("--list", action="store_true", help="print the names, and check nothing")
    options = parser.parse_args()

    unit = parse()
    ours = [cursor for cursor in unit.cursor.get_children() if file_of(cursor).is_relative_to(INCLUDE)]
    left_out = unmet_needs(ours)
    for problem in unit.diagnostics:
        file = Path(problem.location.file.name if problem.location.file else "")
        if problem.severity >= Diagnostic.Error and file.is_relative_to(INCLUDE) and file not in left_out:
            sys.exit(f"public names: {problem}")
    for header, need in left_out.items():
        print(f"public names: left out {header.relative_to(INCLUDE)}, which needs {need}")

    def is_chosen(name: Name, word: str) -> bool:
        places = (Path(word).resolve(), INCLUDE / word, INCLUDE / "phasor" / word)
        return word in (name.owner, name.spelling, str(name)) or any(map(name.file.is_relative_to, places))

    names = [name for name in dict.fromkeys(with_own_comments(public_names(ours))) if name.file not in left_out]
    if options.only:
        names = [name for name in names if any(is_chosen(name, word) for word in options.only)]
    if not names:
        sys.exit("public names: found none")

    sections = reference_sections()
    faults = [(name, fault) for name in names for fault in ([""] if options.list else faults_of(name, sections))]
    for name, fault in faults:
        print(f"{name.file.relative_to(ROOT)}:{name.line}: {name} {fault}".rstrip())
    if faults and not options.list:
        return 1
    print(f"public names: {len(names)} declarations" + ("" if options.list else ", all commented and in the reference"))
    return 0


if __name__ == "__main__":
    sys.exit(main())
