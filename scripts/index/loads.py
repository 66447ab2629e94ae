"""Which slow libraries the import of each module brings with it."""

from dagcheck.datafiles import load


def slow_libraries(readings):
    """For each module of one set of releases, the candidates of imports.toml that it or its imports load."""
    data = load("catalogue/data/imports.toml")
    candidates = {*data["candidates"], *data["unmeasured"]}
    importers, loaded = {}, {}
    for module, reading in readings.items():
        named = {prefix for name in [module, *reading.imports] for prefix in _prefixes(name)}
        loaded[module] = named & candidates
        for other in named & readings.keys():
            importers.setdefault(other, []).append(module)
    pending = [module for module in readings if loaded[module]]
    while pending:
        module = pending.pop()
        for importer in importers[module]:
            if not loaded[module] <= loaded[importer]:
                loaded[importer] |= loaded[module]
                pending.append(importer)
    return loaded


def _prefixes(dotted):
    parts = dotted.split(".")
    return (".".join(parts[:count]) for count in range(1, len(parts) + 1))
