"""A definition that uses every key, and a strategy for edits of it."""

from hypothesis import strategies as st

from statedeck.definition import read_text
from statedeck.design import edits
from statedeck.design.conditions import COMPARISONS


def claim():
    return {
        "name": "claim",
        "description": "An insurance claim",
        "initialState": "open",
        "events": {"Cancel": {"targetState": "closed"}},
        "states": {
            "open": {
                "context": {"tries": 0},
                "metadata": {"targetState": "open", "z": {"b": 1, "a": [True, 1.0]}},
                "events": {
                    "Assess": {
                        "input": {
                            "type": "object",
                            "properties": {"amount": {"type": "number"}, "by": {"type": "string"}},
                            "required": ["by", "amount"],
                        },
                        "guard": {"name": "isFirst", "when": "context.tries == 0"},
                        "commands": [
                            {"name": "count", "set": {"tries": "context.tries + 1"}},
                            {"name": "example.charge"},
                        ],
                        "branches": [
                            {"guard": {"name": "big", "when": "subject.amount > 9"}, "targetState": "open"}
                        ],
                        "targetState": "paying",
                        "errorState": "open",
                    },
                    "Lapse": {"timeout": {"afterDays": 2}, "targetState": "closed"},
                },
            },
            "paying": {
                "onEnter": {
                    "commands": [{"name": "example.ship"}],
                    "targetState": "closed",
                    "errorState": "open",
                }
            },
            "closed": {},
        },
    }


def dispatch():
    """The keys of durable work, which `claim` lacks so that it can run anywhere."""
    call = {
        "method": "POST",
        "url": "https://shop.example.com/due/${now}",
        "headers": {"Authorization": "Bearer ${secret.SHOP}"},
        "json": {"since": ["${now}"]},
        "timeoutSeconds": 5,
        "saveAs": "orders",
    }
    start = {"workflow": "claim", "forEach": "context.orders", "context": {"order": "item.id"}}
    return {
        "name": "dispatch",
        "initialState": "open",
        "schedule": {"cron": "30 6 * * MON", "timezone": "Europe/Oslo"},
        "states": {
            "open": {
                "onEnter": {"commands": [{"name": "fetch", "http": call}], "targetState": "ready"},
            },
            "ready": {
                "events": {
                    "Send": {"commands": [{"name": "fan out", "start": start}], "targetState": "sending"}
                }
            },
            "sending": {"events": {"Gather": {"join": "all", "targetState": "closed"}}},
            "closed": {},
        },
    }


def paths_in(value, at=()):
    members = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, member in members:
        yield (*at, key)
        yield from paths_in(member, (*at, key))


names = st.sampled_from(["open", "closed", "Assess", "amount", "new", " a/b ", "", "<b>", "events", "7"])
values = st.sampled_from([None, True, 3, "text", [], [None], {}, {"name": 1}, {"targetState": "open"}])


def any_edit(document):
    """Sensible and senseless edits alike, of what the document holds and of what it lacks."""
    present = st.sampled_from([("states",), *paths_in(document)])
    keys = st.sampled_from(["guard", "input", "commands", "timeout", "onEnter", "events", 0])
    paths = present | st.builds(lambda path, key: (*path, key), present, keys)
    kinds = st.sampled_from(["text", "number", "json", "any", "choices"])
    return st.one_of(
        st.builds(edits.Set, paths, values),
        st.builds(edits.Write, paths, names, kinds, st.booleans()),
        st.builds(edits.Remove, paths),
        st.builds(edits.Append, paths, values),
        st.builds(edits.AddEntry, paths, names, names),
        st.builds(edits.Rename, paths, names),
        st.builds(edits.Reorder, paths, st.sampled_from([-1, 1])),
        st.builds(edits.AddState, st.none() | names),
        st.builds(edits.Duplicate, paths),
        st.builds(edits.DeleteState, names),
        st.builds(edits.AddEvent, st.none() | names, st.none() | names, names),
        st.builds(edits.AddNextState, names),
        st.builds(edits.MoveEvent, paths, names),
        st.builds(edits.SetGuard, paths, st.none() | names, st.none() | names),
        st.builds(edits.AddBranch, paths, names, names),
        st.builds(edits.AddField, paths, names),
        st.builds(edits.RequireField, paths, st.booleans()),
        st.builds(edits.RemoveField, paths),
        st.builds(edits.KeepForm, paths, st.booleans()),
        st.builds(edits.SwapLimits, paths, names),
        st.builds(edits.AddCommand, paths, st.just({"name": "count", "set": {}})),
        st.builds(edits.ChangeBody, paths, st.sampled_from(["json", "form", "text"])),
        st.builds(edits.AddComparison, paths, names, st.sampled_from(list(COMPARISONS)), names),
        st.builds(edits.AddComparisonBranch, paths, names, st.just("is"), names, names),
    )


CONTRACT = """\
name: contract
initialState: draft
states:
  # above draft
  draft:
    events:
      Submit: {targetState: review} # submit
      Rush: {targetState: [agreed, scanning]}
  review: # review
    parallel: true
    onDone: {targetState: signed}
    events:
      Hold: {targetState: held}
    states:
      # above legal
      legal:
        initialState: reading
        states:
          reading: # reading
            events:
              # above Agree
              Agree: {targetState: agreed}
            always:
              - guard: {name: "not active('scanning')", when: "not active('scanning')"}
                targetState: agreed
                commands: [{name: note, set: {early: "active('scanning')"}}]
          agreed: {final: true} # agreed
      security:
        states:
          scanning: # scanning
            events:
              Clear: {targetState: cleared}
          cleared: {final: true}
      back: {history: deep, targetState: scanning}
  held: # held
    events:
      Resume: {targetState: back} # resume
  signed: {}
"""


def contract():
    return read_text(CONTRACT).data
