"""The forests that are compared, and the files that must be refused."""

import pickle
from dataclasses import replace

import joblib
import numpy as np
import samples
import xgboost
from libraries import LightGBM, Sklearn, StoppedXGBoost, XGBoost
from sklearn import ensemble, tree


def sklearn_forests(numbers, people, awkward):
    whole = awkward.filled(0.5).bare()
    return {
        "random forest": Sklearn(ensemble.RandomForestClassifier(8), numbers, numbers.classes()),
        "random forest with NaN": Sklearn(ensemble.RandomForestRegressor(8), people),
        "random forest on awkward numbers": Sklearn(ensemble.RandomForestRegressor(4), awkward.bare()),
        "best-first random forest": Sklearn(ensemble.RandomForestRegressor(6, max_leaf_nodes=40), numbers),
        "extra trees": Sklearn(ensemble.ExtraTreesRegressor(6), whole),
        "extra trees with NaN": Sklearn(ensemble.ExtraTreesClassifier(6), awkward, awkward.classes()),
        "RandomTreesEmbedding": Sklearn(ensemble.RandomTreesEmbedding(20), numbers.bare()),
        "IsolationForest": Sklearn(ensemble.IsolationForest(n_estimators=12), numbers),
        "IsolationForest on some columns": Sklearn(
            ensemble.IsolationForest(n_estimators=12, max_features=0.4), awkward.bare()
        ),
        "boosted regressor": Sklearn(ensemble.GradientBoostingRegressor(n_estimators=15), whole),
        "boosted classifier": Sklearn(
            ensemble.GradientBoostingClassifier(n_estimators=5), numbers, numbers.classes()
        ),
        "single tree": Sklearn(tree.DecisionTreeClassifier(), numbers.bare(), numbers.classes()),
        "single tree with NaN": Sklearn(tree.DecisionTreeRegressor(max_depth=9), awkward),
        "many thresholds": Sklearn(ensemble.ExtraTreesRegressor(2), samples.long_column()),
    }


def xgboost_forests(numbers, people, awkward):
    plain = awkward.numeric().bare()
    classes = {"objective": "multi:softprob", "num_class": 3, "rounds": 4}
    forests = {
        "regression": XGBoost(numbers),
        "regression as UBJSON": XGBoost(numbers.bare(), file="forest.ubj"),
        "classes": XGBoost(people, people.classes(), **classes),
        "parallel trees": XGBoost(
            plain, plain.classes(), file="forest.ubj", num_parallel_tree=2, subsample=0.7, **classes
        ),
        "leaves that hold vectors": XGBoost(
            plain, plain.classes(), multi_strategy="multi_output_tree", **classes
        ),
        "dart": XGBoost(plain, booster="dart", rate_drop=0.3),
        "pruned": XGBoost(plain, tree_method="exact", gamma=25, max_depth=7),
        "partitions": XGBoost(awkward, max_cat_to_onehot=1),
        "partitions as UBJSON": XGBoost(awkward, file="forest.ubj", max_cat_to_onehot=1),
        "one-hot splits": XGBoost(awkward, max_cat_to_onehot=100, rounds=20),
        "categories by number": XGBoost(awkward.bare()),
        "missing as -999": XGBoost(awkward.numeric().filled(-999), missing=-999),
        "missing as 0": XGBoost(plain.filled(0), missing=0),
        "missing as 0, with categories": XGBoost(awkward.bare(), missing=0),
        "stopped early": StoppedXGBoost(numbers.bare()),
    }
    assert any(int(tree["tree_param"]["num_deleted"]) for tree in forests["pruned"].saved_trees())
    return forests


def lightgbm_forests(numbers, people, awkward):
    plain = awkward.numeric().bare()
    classes = {"objective": "multiclass", "rounds": 4}
    forests = {
        "regression": LightGBM(numbers),
        "classes": LightGBM(people, people.classes(), num_class=3, **classes),
        "missing as NaN": LightGBM(plain),
        "missing as zero": LightGBM(plain, zero_as_missing=True),
        "nothing missing": LightGBM(plain, use_missing=False),
        "categories by label": LightGBM(awkward),
        "categories by number": LightGBM(awkward.bare()),
        "named categories by number": LightGBM(replace(awkward, labels={}), max_cat_to_onehot=10),
        "categories, and missing as zero": LightGBM(awkward.bare(), zero_as_missing=True),
        # No row has the fourth class, so its trees have nothing to split.
        "some trees of one leaf": LightGBM(numbers.bare(), numbers.classes(), num_class=4, **classes),
        "only one leaf": LightGBM(numbers, min_gain_to_split=1e9),
    }
    assert {bool(nodes) for nodes in forests["some trees of one leaf"].trees()} == {False, True}
    for name, kind in [("missing as NaN", "NaN"), ("missing as zero", "Zero"), ("nothing missing", "None")]:
        assert f"'missing_type': '{kind}'" in str(forests[name].booster.dump_model())
    return forests


def train_all(tables):
    data = samples.measurements(tables), samples.people(tables), samples.awkward(0)
    makers = {"scikit-learn": sklearn_forests, "XGBoost": xgboost_forests, "LightGBM": lightgbm_forests}
    return {
        f"{library}: {name}": model for library, make in makers.items() for name, model in make(*data).items()
    }


def save_refused(folder):
    rows = np.random.default_rng(0).normal(size=(50, 3))
    target = rows.sum(axis=1)
    linear = xgboost.train({"booster": "gblinear"}, xgboost.DMatrix(rows, target), 2)
    linear.save_model(folder / "linear.json")
    linear.save_model(folder / "linear.ubj")
    booster = xgboost.train({}, xgboost.DMatrix(rows, target), 2)
    booster.dump_model(folder / "dump.json", dump_format="json")
    (folder / "booster.pkl").write_bytes(pickle.dumps(booster))
    forest = ensemble.RandomForestRegressor(2).fit(rows, target)
    (folder / "forest.pkl").write_bytes(pickle.dumps(forest))
    joblib.dump(forest, folder / "forest.joblib")
    joblib.dump(forest, folder / "packed.joblib", compress=3)
