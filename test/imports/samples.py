"""Rows to train on. A category is held as its number, and a missing cell as NaN."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd


@dataclass
class Sample:
    rows: np.ndarray
    target: np.ndarray
    names: list | None = None
    categories: list = field(default_factory=list)
    labels: dict = field(default_factory=dict)

    def classes(self, count=3):
        return np.argsort(np.argsort(self.target, kind="stable")) * count // len(self.target)

    def bare(self):
        return replace(self, names=None, labels={})

    def numeric(self):
        return replace(self, categories=[], labels={})

    def filled(self, value):
        return replace(self, rows=np.where(np.isnan(self.rows), value, self.rows))

    def has_unseen(self, rows):
        return any((rows[:, c] >= len(labels)).any() for c, labels in self.labels.items())

    def given(self, rows):
        """Rows as a user would give them to the library: a data frame, if the columns have names."""
        if self.names is None:
            return rows
        frame = pd.DataFrame(rows, columns=self.names)
        for c, labels in self.labels.items():
            numbers = np.minimum(np.nan_to_num(rows[:, c], nan=-1), len(labels)).astype(int)
            unseen = [999 if isinstance(labels[0], int) else "new"] if len(labels) in numbers else []
            frame[self.names[c]] = pd.Categorical.from_codes(numbers, labels + unseen)
        return frame


def sample_of(frame, target):
    columns, labels = [], {}
    for c, name in enumerate(frame):
        if pd.api.types.is_numeric_dtype(frame[name]):
            columns.append(frame[name].to_numpy(float))
            continue
        category = frame[name].astype("category").cat
        labels[c] = category.categories.tolist()
        columns.append(np.where(category.codes < 0, np.nan, category.codes))
    return Sample(np.column_stack(columns), np.asarray(target, float), list(frame), list(labels), labels)


def awkward(seed, count=1200):
    """Columns that test the rules of comparison. The target depends on each, but for the last."""
    random = np.random.default_rng(seed)
    towns = ["東京", "Köln", "São Paulo", "a,b", 'say "hi"', "🌲", "Århus", "x=y"]

    def some(values, share, other):
        return np.where(random.random(count) < share, other, values)

    def category(labels, missing=0.0):
        return pd.Categorical.from_codes(some(random.integers(len(labels), size=count), missing, -1), labels)

    frame = pd.DataFrame(
        {
            "plain number": random.normal(size=count),
            "größe": some(random.normal(size=count), 0.2, np.nan),
            "zeros": some(some(random.normal(size=count), 0.4, 0), 0.1, np.nan),
            "sign": random.integers(-2, 3, count),
            "tiny": random.normal(size=count) * 1e-35,
            "huge": random.normal(size=count) * 1e30,
            "dense": 2**24 + random.integers(-8, 40, count),
            "only gaps": some(np.ones(count), 0.3, np.nan),
            "town": category(towns, 0.1),
            "pair": category(["no", "yes"]),
            "floor": category([10, 20, 35, -4, 0]),
            "many": category([f"k{k}" for k in range(70)], 0.05),
            "constant": np.full(count, 7),
        }
    )
    sample = sample_of(frame, np.zeros(count))
    for column in sample.rows.T[:-1]:
        ranks = np.unique(column, return_inverse=True)[1]
        steps = random.normal(size=12)[ranks * 12 // (ranks.max() + 1)]
        sample.target += steps + 1.5 * np.isnan(column) - 1.5 * (column == 0)
    return sample


def measurements(folder):
    """Numbers only, none missing, and names with spaces."""
    path = folder / "winequality-red.csv"
    if path.exists():
        frame = pd.read_csv(path, sep=";")
        return sample_of(frame.drop(columns="quality"), frame["quality"])
    rows = np.random.default_rng(1).lognormal(size=(1500, 11)).round(2)
    return sample_of(pd.DataFrame(rows).add_prefix("measure "), np.log1p(rows).sum(axis=1))


def people(folder):
    """Numbers and categories, both with missing cells."""
    path = folder / "titanic.csv"
    if not path.exists():
        return awkward(2)
    frame = pd.read_csv(path)
    frame["Deck"] = frame["Cabin"].str[0]
    return sample_of(frame[["Pclass", "Sex", "Age", "SibSp", "Fare", "Deck", "Embarked"]], frame["Survived"])


def long_column(count=70_000):
    random = np.random.default_rng(3)
    return Sample((random.permutation(count)[:, None] - count / 2) / 7, random.normal(size=count))
