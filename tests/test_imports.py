"""The rules about imports that `lint-imports` cannot see."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[1]
# Ways from a runtime to its store, and those of its methods that change something for anyone who asks.
ONLY_FOR_OPERATIONS = re.compile(
    r"store|services|publish|(create|trigger|enqueue|process|retry|cancel|rearm|postpone|migrate)_\w+"
)


def test_no_module_imports_in_a_circle_even_through_its_own_package():
    graph = grimp.build_graph("statedeck", "statedeck_web", cache_dir=None)

    TopologicalSorter(
        {each: graph.find_modules_directly_imported_by(each) for each in graph.modules}
    ).prepare()


def test_views_the_api_and_the_command_line_do_not_go_round_the_operations():
    files = [*ROOT.glob("webapp/**/*.py"), *ROOT.glob("statedeck/cli/*.py")]
    found = [
        f"{file.relative_to(ROOT)}:{node.lineno}"
        for file in files
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and ast.unparse(node.value).endswith(("runtime", "runtime()"))
        if ONLY_FOR_OPERATIONS.fullmatch(node.attr)
    ]

    assert files
    assert found == []
