"""A delivery that asks for a quote, sends one parcel for each item, and joins them."""

from tests.runtime.support import accepts, on_enter, step, workflow

QUOTE = {
    "name": "quote",
    "http": {
        "method": "POST",
        "url": "https://carrier.example.com/quotes/${context.zone}",
        "json": {"items": "${context.items}"},
        "saveAs": "quote",
    },
}
SPLIT = {
    "name": "split",
    "start": {"workflow": "parcel", "forEach": "context.items", "context": {"item": "item"}},
}
TALLY = {"name": "tally", "set": {"lost": "pluck(where(subject, 'state', 'lost'), 'context.item')"}}
DELIVERY = workflow(
    {
        "new": {
            "context": {"zone": "north", "items": ["lamp", "desk"]},
            "events": {
                "Quote": {"commands": [QUOTE], "errorState": "refused"},
                "Pay": step("reserve", "charge", to="paid"),
                "Send": {"commands": [SPLIT], "targetState": "sending"},
                "Lapse": step(to="lapsed", hours=72),
            },
        },
        "sending": accepts(
            Finish={"join": "all", "commands": [TALLY, {"name": "report"}], "targetState": "done"},
            GiveUp=step(to="abandoned", hours=240),
        ),
    },
    name="delivery",
)
PARCEL = workflow(
    {
        "booking": on_enter("book", to="travelling", error="lost"),
        "travelling": accepts(Arrive=step(to="arrived"), Lose=step(to="lost", hours=48)),
    },
    name="parcel",
)
