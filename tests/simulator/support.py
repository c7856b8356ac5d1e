"""A workflow with one of everything that the simulator offers a choice about, and a tab to try it in."""

from tests.web.support import Page, words

LOAN = {
    "name": "loan",
    "initialState": "new",
    "states": {
        "new": {
            "events": {
                "Submit": {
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

SUBMIT = {"send": "Submit", "subject": {"applicant": "Ada"}}

CHARGE = {"url": "https://pay.example.com/charges", "json": {"amount": "${subject.amount}", "iban": "NO93"}}
BILL = {
    "name": "bill",
    "initialState": "new",
    "states": {
        "new": {
            "events": {
                "Pay": {
                    "input": {"properties": {"amount": {"type": "number"}}},
                    "guard": {"name": "isDue", "when": "false or subject.amount > 0"},
                    "commands": [{"name": "call", "http": CHARGE}],
                    "targetState": "paid",
                    "errorState": "declined",
                },
                "Remind": {"commands": [{"name": "call", "http": {"url": "https://mail.example.com"}}]},
                "Lapse": {"timeout": {"afterHours": 48}, "targetState": "lapsed"},
            }
        },
        "paid": {},
        "declined": {},
        "lapsed": {},
    },
}


class Tab:
    """Does what the page's script does: sends a form with the run that the last answer held."""

    def __init__(self, client, url):
        self.client = client
        self.page = client.page(url)
        self.token = client.csrf_token(url)
        self.run = ""

    def post(self, url, **fields):
        data = {"run": self.run, "csrf_token": self.token} | fields
        response = self.client.post(url, data=data, headers={"HX-Request": "true"})
        if response.status_code == 200:
            self.page = Page(response)
            self.run = self.page.all("*[@data-run]")[0].get("data-run")
        return response

    def press(self, button, typed=(), status=200):
        (found,) = [
            (form, each)
            for form in self.page.all("form")
            for each in form.iter("button")
            if words(each) == button
        ]
        form, pressed = found
        fields = {
            each.get("name"): each.get("value", "")
            for each in form.iterfind(".//*[@name]")
            if each.tag != "button"
        }
        fields |= {pressed.get("name"): pressed.get("value")} if pressed.get("name") else {}
        response = self.post(pressed.get("formaction", form.get("action")), **fields | dict(typed))
        assert response.status_code == status, response.text
        return response

    def restore(self):
        return self.post(self.page.all("*[@data-restore-url]")[0].get("data-restore-url"))

    @property
    def state(self):
        (current,) = [g for g in self.page.all("g[@data-state]") if "current" in g.get("class")]
        return current.get("data-state")
