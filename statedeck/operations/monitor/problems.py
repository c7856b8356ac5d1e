"""What keeps a published workflow from running in this process."""

from statedeck.errors import DefinitionConflictError
from statedeck.operations.monitor.counts import AllCounts
from statedeck.runtime import Runtime
from statedeck.runtime.catalog import lacking_handlers


def find_problems(runtime: Runtime, counts: AllCounts) -> list[str]:
    """As `catalog.problems`, but told from the counts, since that may have to read every instance."""
    problems = []
    for name, versions in runtime.store.list_versions().items():
        try:
            runtime.catalog.raise_clash(name)
        except DefinitionConflictError as clash:
            problems.append(str(clash))
        definitions = [runtime.catalog.version(name, version) for version in versions]
        lacking = [(each, names) for each in definitions if (names := runtime.handlers.missing_for(each))]
        if lacking:
            active = {tally.version for tally in counts.of(name).tallies if tally.is_active}
            in_use = {runtime.catalog.rules_for(name, version, versions[-1]).version for version in active}
            # A queued run keeps its own version, and its instance may be in a terminal state.
            in_use |= {queued_under for queued_under, _ in runtime.store.count_busy(name)}
            problems += [
                lacking_handlers(each, names).message for each, names in lacking if each.version in in_use
            ]
    return problems
