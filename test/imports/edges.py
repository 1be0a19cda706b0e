"""Rows with one cell placed where a slightly wrong comparison would show."""

import numpy as np

MOST_THRESHOLDS = 120
NODES_A_COLUMN = 3


def with_steps(value):
    return [np.nextafter(value, type(value)(-np.inf)), value, np.nextafter(value, type(value)(np.inf))]


def around(value):
    """The value, the nearest float32s, the points where rounding passes between those, and a step from each."""
    if not abs(value) < float(np.finfo(np.float32).max):
        return []
    singles = np.array(with_steps(np.float32(value)), np.float64)
    centres = [np.float64(value), *singles, *(singles[1:] + singles[:-1]) / 2]
    return sorted({step for centre in centres for step in with_steps(centre)})


def special_values(model, column):
    sample = model.sample
    if column in sample.labels:
        return [np.nan, *range(len(sample.labels[column]) + 1)]
    values = [np.nan, -0.0, *around(0), *around(1e-35), *around(-1e-35), 3e38, -3e38]
    if "missing" in model.options:
        values += around(model.options["missing"])
    if column in sample.categories:
        highest = int(np.nanmax(sample.rows[:, column]))
        values += [
            *range(-2, highest + 3),
            -0.5,
            0.5,
            1.5,
            highest + 0.5,
            31,
            32,
            64,
            1000,
            2**24,
            2**31,
            2**32,
        ]
        values += [near for whole in (-1, 1, 2, highest, highest + 1) for near in around(whole)]
    return values


def visits(trees, leaves):
    """Each inner node that some row reaches, with such a row."""
    for nodes, column in zip(trees, leaves.T, strict=True):
        reached = dict(zip(column.astype(int).tolist(), range(len(column)), strict=True))
        # Parents were listed before their children.
        for key, node in reversed(nodes.items()):
            rows = [reached[child] for child in node.children if child in reached]
            if rows:
                reached[key] = rows[key % len(rows)]
                yield node, reached[key]


def edge_rows(model, trees, leaves):
    sample = model.sample
    found = list(visits(trees, leaves.reshape(len(leaves), -1)))
    found = [found[place] for place in np.random.default_rng(0).permutation(len(found))]
    numeric = [(node, row) for node, row in found if node.column not in sample.categories]
    cells = [
        (row, node.column, value)
        for node, row in numeric[:MOST_THRESHOLDS]
        for value in around(node.threshold)
    ]
    for column in range(sample.rows.shape[1]):
        reaching = [row for node, row in found if node.column == column][:NODES_A_COLUMN] or [0]
        cells += [(row, column, value) for value in special_values(model, column) for row in reaching]
    rows, columns, values = zip(*cells, strict=True)
    placed = sample.rows[list(rows)]
    placed[np.arange(len(placed)), columns] = values
    return np.vstack([placed, np.full_like(placed[0], np.nan), np.zeros_like(placed[0])])
