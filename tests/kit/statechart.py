"""A review in two regions, with a repeating reminder, an escalation and a hold that remembers."""


def calls(*names):
    return [{"name": name} for name in names]


REVIEW = {
    "name": "review",
    "initialState": "open",
    "states": {
        "open": {
            "parallel": True,
            "onExit": {"commands": calls("unlock")},
            "onDone": {
                "branches": [
                    {"guard": {"name": "isLarge"}, "commands": calls("brief"), "targetState": "board"}
                ],
                "targetState": "signed",
            },
            "events": {
                "Remind": {"timeout": {"afterHours": 10}, "commands": calls("remind")},
                "Escalate": {"timeout": {"afterHours": 25}, "targetState": "held"},
                "Hold": {"targetState": "held", "errorState": "dropped"},
                "Approve": {"guard": {"name": "isBoss"}, "targetState": "signed"},
            },
            "states": {
                "legal": {
                    "states": {
                        "reading": {
                            "events": {
                                "Approve": {"guard": {"name": "isLawyer"}, "targetState": "agreed"},
                                "Start": {"commands": calls("log"), "targetState": "drafting"},
                            }
                        },
                        "drafting": {"events": {"Agree": {"targetState": "agreed"}}},
                        "agreed": {"final": True},
                    }
                },
                "security": {
                    "states": {
                        "waiting": {
                            "events": {
                                "Start": {"commands": calls("log"), "targetState": "testing"},
                                "Waive": {"timeout": {"afterHours": 4}, "targetState": "cleared"},
                            }
                        },
                        "testing": {
                            "always": [{"guard": {"name": "isTrusted"}, "targetState": "cleared"}],
                            "events": {"Clear": {"targetState": "cleared"}},
                        },
                        "cleared": {"final": True},
                    }
                },
                "back": {"history": "deep"},
            },
        },
        "held": {"events": {"Resume": {"targetState": "back"}}},
        "board": {},
        "signed": {},
        "dropped": {},
    },
}
COMMANDS = ("unlock", "brief", "remind", "log")
GUARDS = {"isLarge": False, "isBoss": True, "isLawyer": True, "isTrusted": False}
