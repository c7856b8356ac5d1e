"""Short ways to look at an import."""

import json

import pytest

from statedeck import WorkflowDefinitionError, validate
from statedeck.formats import import_definition


def imported(source, filename=None):
    """The document, which must be valid, and the report as one text."""
    document, _, report = import_definition(
        json.dumps(source) if isinstance(source, dict) else source, filename
    )
    assert validate(document).errors == []
    return document, "\n".join(f"{finding.line}: {finding.message}" for finding in report)


def refusal(source, filename=None):
    with pytest.raises(WorkflowDefinitionError) as raised:
        import_definition(json.dumps(source) if isinstance(source, dict) else source, filename)
    assert raised.value.findings
    return str(raised.value)


def named(*names):
    return [{"name": name} for name in names]


def branch(guard, target):
    return {"guard": {"name": guard}, "targetState": target}
