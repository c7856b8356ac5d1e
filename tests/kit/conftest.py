import pytest


@pytest.fixture
def order():
    return {
        "name": "order",
        "initialState": "new",
        "states": {
            "new": {
                "events": {
                    "Pay": {
                        "guard": {"name": "isVerified"},
                        "commands": [{"name": "charge"}, {"name": "receipt"}],
                        "targetState": "paid",
                        "errorState": "unpaid",
                    },
                    "Waive": {
                        "guard": {"name": "isSmall", "when": "context.total < 10"},
                        "commands": [{"name": "zero", "set": {"total": "0"}}],
                        "targetState": "paid",
                    },
                }
            },
            "unpaid": {"events": {"Expire": {"timeout": {"afterHours": 48}, "targetState": "cancelled"}}},
            "paid": {
                "events": {
                    "Ship": {
                        "timeout": {"afterHours": 1},
                        "commands": [{"name": "pack"}, {"name": "ship"}],
                        "targetState": "shipped",
                    }
                }
            },
            "shipped": {"events": {"Close": {"timeout": {"afterHours": 2}, "targetState": "closed"}}},
            "closed": {},
            "cancelled": {},
        },
    }


@pytest.fixture
def statedeck_workflows(order):
    return order
