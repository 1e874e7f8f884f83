"""Prints docs/reference.md from the docstrings. It reads the sources, so no adapter's library is needed."""

import ast
import copy
import sys
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

PACKAGE = Path(__file__).parent / "bmc"
MODULES = ("__init__", "sklearn", "dimod", "jax", "torch")
INTRODUCTION = """\
# Python reference

This page lists the public names of the package. [Python](python.md) introduces them with examples, and a
name such as `**CommonOptions` stands for [a group of keywords](#keywords). The page is generated from the
docstrings by `python3 python/reference.py > docs/reference.md`."""
KEYWORDS = """\
## Keywords

Each keyword means what the [command's option](commands.md#common-options) of that name means.

| group | keywords |
| --- | --- |"""

Definition = ast.FunctionDef | ast.ClassDef


@cache
def parsed(module: str) -> ast.Module:
    return ast.parse((PACKAGE / f"{module}.py").read_text(encoding="utf-8"))


def definition(module: str, name: str) -> Definition:
    for node in parsed(module).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            return node
        if isinstance(node, ast.ImportFrom) and any(alias.name == name for alias in node.names):
            return definition(str(node.module).removeprefix("bmc."), name)
    raise LookupError(f"{module} does not define {name}")


def exported(module: str) -> list[Definition]:
    """Functions come first, then `Model`, and then the other classes."""
    (names,) = (
        ast.literal_eval(node.value)
        for node in parsed(module).body
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__"
    )
    found = [definition(module, name) for name in names]
    return sorted(found, key=lambda node: (isinstance(node, ast.ClassDef), node.name != "Model"))


def one_line(text: str) -> str:
    return " ".join(text.split())


def docstring(node: Definition) -> str:
    if (text := ast.get_docstring(node)) is None:
        raise LookupError(f"{node.name}, on line {node.lineno}, has no docstring")
    return text


def signature(name: str, function: ast.FunctionDef, *, is_method: bool) -> str:
    if function.decorator_list:  # a property
        return name
    arguments = copy.deepcopy(function.args)
    if is_method:
        del arguments.args[0]
    if arguments.kwarg and isinstance(arguments.kwarg.annotation, ast.Subscript):  # Unpack[Group]
        arguments.kwarg.arg = ast.unparse(arguments.kwarg.annotation.slice)
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"{name}({ast.unparse(arguments)})"


def entry(function: ast.FunctionDef, *, is_method: bool) -> str:
    return f"- `{signature(function.name, function, is_method=is_method)}`: {one_line(docstring(function))}"


def members(owner: ast.ClassDef) -> Iterator[str]:
    """Fields with no docstring of their own share one line."""
    plain, described = [], []
    for node, following in pairwise([*owner.body, ast.Pass()]):
        match node, following:
            case ast.AnnAssign(ast.Name(name)) | ast.FunctionDef(name) | ast.Assign([ast.Name(name)]), _ if (
                name.startswith("_")
            ):
                pass
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                described.append(f"- `{name}`: {one_line(text)}")
            case ast.AnnAssign(ast.Name(name)), _:
                plain.append(f"`{name}`")
            case ast.FunctionDef(decorator_list=[ast.Attribute(attr="setter")]), _:
                pass
            case ast.FunctionDef() as method, _:
                described.append(entry(method, is_method=True))
            case ast.Assign(value=ast.Attribute(ast.Name(module), name)), _:  # a method of another file
                function = definition(module, name)
                assert isinstance(function, ast.FunctionDef)
                described.append(entry(function, is_method=True))
    if plain:
        yield f"- Fields: {', '.join(plain)}."
    yield from described


def class_paragraphs(owner: ast.ClassDef) -> Iterator[str]:
    yield f"### {owner.name}"
    for node in owner.body:
        # A Model is made by functions.
        if isinstance(node, ast.FunctionDef) and node.name == "__init__" and owner.name != "Model":
            yield f"`{signature(owner.name, node, is_method=True)}`"
    yield docstring(owner)
    yield "\n".join(members(owner))


def keywords(group: ast.ClassDef) -> str:
    inherited = [f"those of `{name}`" for name in map(ast.unparse, group.bases) if name != "TypedDict"]
    own = [f"`{ast.unparse(node.target)}`" for node in group.body if isinstance(node, ast.AnnAssign)]
    return f"| `{group.name}` | {', '.join(inherited + own)} |"


def paragraphs() -> Iterator[str]:
    yield INTRODUCTION
    for module in MODULES:
        yield f"## bmc.{module}".removesuffix(".__init__")
        yield ast.get_docstring(parsed(module)) or ""
        public = exported(module)
        yield "\n".join(entry(node, is_method=False) for node in public if isinstance(node, ast.FunctionDef))
        for node in public:
            if isinstance(node, ast.ClassDef):
                yield from class_paragraphs(node)
    groups = (node for node in parsed("_options").body if isinstance(node, ast.ClassDef))
    yield "\n".join([KEYWORDS, *map(keywords, groups)])


if __name__ == "__main__":
    sys.stdout.write("\n\n".join(filter(None, paragraphs())) + "\n")
