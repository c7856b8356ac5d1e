// Reads [{machine, events}] and writes, for each, what XState did at the start and on each event.
// A walk ends before a step that does not come to rest.
import { readFileSync } from "node:fs";
import { assign, createActor, createMachine, stateIn } from "xstate";

const ENDLESS_AFTER = 100;

const implementations = {
  actions: { log: assign({ log: ({ context }, { text }) => [...context.log, text] }) },
  guards: { every: ({ context }, { period, offset }) => context.log.length % period === offset },
};

const revive = (_, value) => (value?.type === "stateIn" ? stateIn(value.stateValue) : value);

function leaves(value) {
  if (typeof value === "string") return [value];
  return Object.entries(value).flatMap(([key, inner]) => {
    const below = leaves(inner);
    return below.length ? below.map((path) => `${key}.${path}`) : [key];
  });
}

// A departure from SCXML: XState asks for eventless transitions in the order in which the active states were
// entered, not in that of the document. No machine with two busy regions avoids it, so it is put right here.
function keepDocumentOrder({ type, snapshot }) {
  if (type === "@xstate.microstep") snapshot._nodes.sort((one, other) => one.order - other.order);
}

function walk({ machine, events }) {
  const config = { ...machine, context: { log: [] }, options: { maxIterations: ENDLESS_AFTER } };
  const actor = createActor(createMachine(config, implementations), { inspect: keepDocumentOrder });
  actor.subscribe({ error: () => {} });
  const steps = [];
  let seen = 0;
  for (const type of [null, ...events]) {
    if (type === null) actor.start();
    else if (actor.getSnapshot().status === "active") actor.send({ type });
    const { status, error, value, context } = actor.getSnapshot();
    if (status === "error" && !error.message.startsWith("Infinite loop")) throw error;
    if (status === "error") break;
    steps.push({ states: leaves(value).sort(), commands: context.log.slice(seen) });
    seen = context.log.length;
  }
  return steps;
}

process.stdout.write(JSON.stringify(JSON.parse(readFileSync(0, "utf8"), revive).map(walk)));
