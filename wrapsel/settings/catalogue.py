"""The search methods, model families and filters, by the names that users give.

A new one is a file and a line here. They load on first use, so that `--help` starts at once.
"""

METHODS = {
    "rfe": "wrapsel.search.recursive:RFE",
    "rfecv": "wrapsel.search.recursive:RFECV",
    "forward": "wrapsel.search.sequential:FORWARD",
    "backward": "wrapsel.search.sequential:BACKWARD",
    "floating-forward": "wrapsel.search.sequential:FLOATING_FORWARD",
    "floating-backward": "wrapsel.search.sequential:FLOATING_BACKWARD",
    "boosted": "wrapsel.search.trees:BOOSTED",
    "all-relevant": "wrapsel.search.relevance:ALL_RELEVANT",
    "genetic": "wrapsel.search.genetic:GENETIC",
    "exhaustive": "wrapsel.search.exhaustive:EXHAUSTIVE",
    "stepwise": "wrapsel.search.stepwise:STEPWISE",
}

FAMILIES = {
    "linear": "wrapsel.models.linear:LINEAR",
    "knn": "wrapsel.models.distances:KNN",
    "svm": "wrapsel.models.distances:SVM",
    "tree": "wrapsel.models.trees:TREE",
    "forest": "wrapsel.models.trees:FOREST",
    "extra-trees": "wrapsel.models.trees:EXTRA_TREES",
    "boosting": "wrapsel.models.boosting:BOOSTING",
    "lightgbm": "wrapsel.models.libraries:LIGHTGBM",
    "xgboost": "wrapsel.models.libraries:XGBOOST",
    "catboost": "wrapsel.models.libraries:CATBOOST",
}

FILTERS = {
    "variance": "wrapsel.filters.pruning:variance",
    "anova": "wrapsel.filters.moments:anova",
    "chi2": "wrapsel.filters.contingency:chi_square",
    "mutual-info": "wrapsel.filters.contingency:mutual_information",
    "fisher": "wrapsel.filters.moments:fisher",
    "pearson": "wrapsel.filters.moments:pearson",
    "spearman": "wrapsel.filters.moments:spearman",
    "redundancy": "wrapsel.filters.pruning:redundancy",
    "mrmr": "wrapsel.filters.contingency:mrmr",
    "l1": "wrapsel.filters.embedded:l1",
    "trees": "wrapsel.filters.embedded:trees",
    "pairwise": "wrapsel.filters.pairwise:pairwise",
}
