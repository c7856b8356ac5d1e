"""What an author does with a definition. Each function sets up one run, and gives each interface's call."""

import json

from statedeck import diagram, load_definition, validate
from statedeck.design import compare, parse_edit
from statedeck.formats import import_definition, to_json, to_mermaid, to_yaml
from statedeck.operations.authoring.drafts import Drafts
from statedeck.operations.authoring.publishing import edit_draft
from statedeck.principal import Principal


def _draft(bench, text):
    return Drafts(bench.runtime).create(text, [], Principal("local", "admin"))


def validating(bench, document):
    text, draft = to_json(document), _draft(bench, "{}")
    path = bench.file(text)
    return {
        "Python": lambda: validate(path),
        "API": lambda: bench.post("/api/validations", text),
        "Page": lambda: bench.submit(
            f"/drafts/{draft.id}/text?tab=source", text=text, revision=draft.revision
        ),
        "CLI": lambda: bench.cli("validate", path),
    }


def _importing(bench, text, suffix):
    path = bench.file(text, suffix)
    return {
        "Python": lambda: import_definition(text, path),
        "API": lambda: bench.post("/api/drafts", text, filename=path),
        "Page": lambda: bench.submit("/import", text=text),
        "CLI": lambda: bench.cli("convert", path, "--to", "json"),
    }


def importing_yaml(bench, document):
    return _importing(bench, to_yaml(document), "yaml")


def importing_mermaid(bench, document):
    return _importing(bench, to_mermaid(load_definition(document)), "mmd")


def comparing(bench, document):
    """In the second version, every tenth state has a new name and a description."""
    text = json.dumps(document)
    for name in list(document["states"])[5::10]:
        text = text.replace(json.dumps(name), json.dumps(f"{name} v2"))
    changed = json.loads(text)
    for state in list(changed["states"].values())[5::10]:
        state["description"] = "Changed."
    old, new = (bench.runtime.publish(each).definition for each in (document, changed))
    return {
        "Python": lambda: compare(old, new),
        "API": lambda: bench.get(f"/api/definitions/{new.name}/diff", **{"from": 1}),
        "Page": lambda: bench.get(f"/workflows/{new.name}/versions"),
    }


def drawing(bench, document):
    definition = bench.runtime.publish(document).definition
    return {
        "Python": lambda: diagram.draw(definition, diagram.View(), None, diagram.Marks()),
        "Page": lambda: bench.get(f"/workflows/{definition.name}"),
    }


def exporting(bench, document):
    definition, path = bench.runtime.publish(document).definition, bench.file(document)
    return {
        "Python": lambda: diagram.export(definition, "svg", diagram.View()),
        "API": lambda: bench.get(f"/api/definitions/{definition.name}/export"),
        "CLI": lambda: bench.cli("diagram", path),
    }


def selecting(bench, document):
    """In a draft that is open already."""
    page = f"/drafts/{_draft(bench, to_json(document)).id}"
    bench.get(page)
    return {"Page": lambda: bench.get(page, state=document["initialState"])}


def _editing(bench, document, text):
    """Adds an event to the first state, which is selected."""
    draft, state = _draft(bench, text), document["initialState"]
    edit = {"op": "addEvent", "source": state, "name": "Added", "target": state}
    page = f"/drafts/{draft.id}/edit?state={state}"
    return {
        "Python": lambda: edit_draft(bench.runtime, draft, parse_edit(edit), Principal("local", "admin")),
        "API": lambda: bench.post(
            f"/api/drafts/{draft.id}/edits", {"revision": draft.revision, "edit": edit}
        ),
        "Page": lambda: bench.submit(page, edit=json.dumps(edit), revision=draft.revision),
    }


def editing_json(bench, document):
    return _editing(bench, document, to_json(document))


def editing_yaml(bench, document):
    return _editing(bench, document, f"# A comment, which must be kept.\n{to_yaml(document)}")
