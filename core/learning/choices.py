"""The learners and splits that a user chooses among. The dialogs read this, so it is light."""

from enum import Enum


class Learner(Enum):
    XGBOOST = "XGBoost"
    TREE = "Classification tree"
    BAGGING = "Bagged trees"
    FOREST = "Random forest"
    LOGISTIC = "Logistic regression"
    NEAREST = "K-nearest neighbours"
    SVM = "SVM"
    BAYES = "Naive Bayes"
    NETWORK = "Neural network"
    PERCEPTRON = "Multilayer perceptron"
    LINEAR_SVM = "Linear SVM"  # Zhao's; the ten above are Özen and Çilengiroğlu's


class FeatureSet(Enum):
    OURS = "Bare Earth's own"
    PAPER = "Özen and Çilengiroğlu's five"
    LOCAL = "All the local features"
    LOADINGS = "Zhao's cluster PCA: each cluster's loadings"
    SCORES = "Zhao's cluster PCA: each point's scores"


class Split(Enum):
    BLOCKS = "Spatial blocks"
    K_FOLD = "K-fold, point by point"
    RANDOM = "Random 70/30"


class Selection(Enum):
    VARIANCE = "Variance"
    CORRELATION = "Correlation"
    IMPORTANCE = "Importance"


USUAL_FOLDS = 5
USUAL_PENALTY = 1e-4  # λ of the linear SVM
