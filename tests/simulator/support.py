"""A workflow with one of everything that the simulator offers a choice about."""

LOAN = {
    "name": "loan",
    "initialState": "new",
    "states": {
        "new": {
            "events": {
                "Apply": {
                    "input": {"properties": {"applicant": {"type": "string"}}, "required": ["applicant"]},
                    "commands": [{"name": "note", "set": {"applicant": "subject.applicant"}}],
                    "targetState": "review",
                },
                "Withdraw": {"targetState": "withdrawn"},
            }
        },
        "review": {
            "events": {
                "Approve": {
                    "guard": {"name": "isSmall", "when": "context.amount <= 500"},
                    "targetState": "paying",
                },
                "Lapse": {"timeout": {"afterHours": 48}, "targetState": "lapsed"},
                "Withdraw": {"targetState": "withdrawn"},
            }
        },
        "paying": {
            "onEnter": {
                "commands": [{"name": "transfer"}],
                "branches": [{"guard": {"name": "isSuspect"}, "targetState": "review"}],
                "targetState": "paid",
                "errorState": "stuck",
            }
        },
        "stuck": {
            "events": {
                "Retry": {"commands": [{"name": "notify"}], "targetState": "paying", "errorState": "lapsed"}
            }
        },
        "paid": {},
        "lapsed": {},
        "withdrawn": {},
    },
}
