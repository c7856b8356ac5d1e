"""What data an expression can meet where it stands, for checking it and for completing it in an editor.

An instance may be started with any context, and a Python command may write anything. So the checks speak only
where the definition itself gives a reason: a form, a value that it writes, or a name that is nearly another.
"""

from statedeck.definition.data_flow.bare_names import with_better_advice
from statedeck.definition.data_flow.checks import data_findings
from statedeck.definition.data_flow.flow import Known, known_at

__all__ = ["Known", "data_findings", "known_at", "with_better_advice"]
