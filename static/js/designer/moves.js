// An edit is about what the author saw. Before it is sent, earlier edits, made here or in another tab, may have
// renamed, moved or removed that.

const made = [];

export const record = (change) => made.push(change);
/** Marks what the page shows now, to follow a place from later. */
export const moment = () => made.length;

/** Without the states around its own. The page holds only such paths, which stay true when a state moves. */
export const shortPath = (path) => (path[0] === "states" && path[2] === "states" && path.length > 3 ? shortPath(path.slice(2)) : path);

const startsWith = (path, start) => start.every((step, index) => path[index] === step);

function afterListChange(path, { op, path: at, by }) {
  const depth = at.length - 1;
  if (!startsWith(path, at.slice(0, depth)) || path.length <= depth) return path;
  const [index, changed] = [path[depth], at[depth]];
  if (op === "remove") return index === changed ? null : path.with(depth, index > changed ? index - 1 : index);
  if (op === "reorder" && index === changed) return path.with(depth, index + by);
  return op === "reorder" && index === changed + by ? path.with(depth, changed) : path;
}

function afterChange(path, change) {
  const { op, path: at, name, source, indexes } = change;
  if (!path || !at) return path;
  if (typeof at.at(-1) === "number") return afterListChange(path, change);
  if (!startsWith(path, at)) return path;
  if (op === "rearrange" && path.length > at.length) return indexes[path[at.length]] === null ? null : path.with(at.length, indexes[path[at.length]]);
  if (op === "rename") return path.with(at.length - 1, name.trim());
  if (op === "moveEvent") return [...(source ? ["states", source] : []), ...path.slice(at.length - 2)];
  return path;
}

/** Where `path` has gone since a moment; null if it was in a list's item that is gone. */
export const followPath = (path, since) => made.slice(since).reduce(afterChange, path);
export const followState = (name, since) => followPath(["states", name], since)[1];

export function followChange(change, since) {
  const followed = { ...change };
  if (change.path) followed.path = followPath(change.path, since);
  for (const key of ["source", "target", "state", "parent"]) {
    if (change[key]) followed[key] = followState(change[key], since);
  }
  if (change.states) followed.states = change.states.map((name) => followState(name, since));
  if (change.op === "deleteState") followed.name = followState(change.name, since);
  if (change.op === "set" && /^(initial|target|error)State$/.test(change.path.at(-1))) followed.value = followState(change.value, since);
  return followed.path === null ? null : followed;
}
